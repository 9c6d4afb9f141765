"""The look-ahead between calls, observed through a backend that records its events."""

import os
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import lm_eval
import pytest

from benczechmark.backends.base import Capabilities, Workload
from benczechmark.backends.generic import GenericBackend
from benczechmark.evaluation import runner
from benczechmark.evaluation.calls import Call, Chunk
from benczechmark.evaluation.pipeline import pipeline_calls
from benczechmark.evaluation.planner import Planner
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.goals import Effort
from support.data import task, write_rows
from support.models import Scripted, trained_tokenizer

TASK_NAMES = ["snli", "essay", "hellaswag"]


class RecordingBackend(GenericBackend):
    """Like the GPU engine, `score` starts its work when called and returns an iterator."""

    leaves_cpu_idle = True
    workload = Workload(2000, 1)

    def __init__(self, submit_error_index=None, consume_error_index=None):
        super().__init__(Scripted(trained_tokenizer()), {}, Capabilities(logprobs=True))
        self.events = []
        self.pair_counts = []
        self.thread_ids = set()
        self.parallelism_settings = set()
        self.submit_error_index = submit_error_index
        self.consume_error_index = consume_error_index

    def score(self, pairs):
        call_index = len(self.pair_counts)
        self.pair_counts.append(len(pairs))
        self.thread_ids.add(threading.get_ident())
        self.parallelism_settings.add(os.environ.get("TOKENIZERS_PARALLELISM"))
        self.events.append(("submit", call_index))
        if call_index == self.submit_error_index:
            raise RuntimeError("submit failed")
        return self._yield_scores(call_index, pairs)

    def _yield_scores(self, call_index, pairs):
        self.events.append(("consume", call_index))
        if call_index == self.consume_error_index:
            raise RuntimeError("consume failed")
        for index, (context, continuation) in enumerate(pairs):
            yield {index: (-1.0 - hash((*context, *continuation)) % 97, False)}

    def count_drains(self):
        """Return how many calls were consumed with no later call submitted."""
        return sum(
            ("submit", index + 1) not in self.events[:position]
            for position, (kind, index) in enumerate(self.events)
            if kind == "consume"
        )


def run_tasks(backend, tasks, directory, effort=Effort.FULL):
    return runner.run(backend, Planner(tasks, None, 1, effort), RunFolder(directory), "model")


def read_rows(directory):
    run = RunFolder(directory)
    return {name: run.read(name).rows for name in run.tasks()}


def run_sequentially(tasks, directory, effort=Effort.FULL):
    backend = RecordingBackend()
    backend.leaves_cpu_idle = False
    run_tasks(backend, tasks, directory, effort)
    assert backend.count_drains() == len(backend.pair_counts)
    return read_rows(directory)


@pytest.fixture(scope="module")
def tasks():
    return [task(name) for name in TASK_NAMES]


@pytest.fixture(scope="module")
def racing_tasks(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    rng = random.Random(0)
    for name, row_count in {"subjectivity": 320, "sentiment_fb": 240}.items():
        sample = task(name)
        for split, count in {"test": row_count, "train": 40}.items():
            rows = [
                {
                    column: f"Asi {rng.random():.4f}" if isinstance(value, str) else value
                    for column, value in rng.choice(sample.data.test.rows).items()
                }
                for _ in range(count)
            ]
            write_rows(directory, name, rows, split)
    return [task("subjectivity", directory), task("sentiment_fb", directory)]


def test_run_looks_ahead_across_calls_and_tasks_in_one_thread(tasks, tmp_path):
    backend = RecordingBackend()
    assert not run_tasks(backend, tasks, tmp_path / "run").failures
    assert len(backend.pair_counts) > len(tasks)
    assert backend.count_drains() == 1
    assert backend.thread_ids == {threading.get_ident()}
    consumed = [index for kind, index in backend.events if kind == "consume"]
    assert consumed == list(range(len(backend.pair_counts)))
    assert read_rows(tmp_path / "run") == run_sequentially(tasks, tmp_path / "expected")


def test_lm_eval_looks_ahead_across_tasks(monkeypatch):
    backend = RecordingBackend()
    monkeypatch.setattr("benczechmark.harness.evaluator.wrap", lambda *_: backend)
    names = [f"benczechmark_{name}" for name in TASK_NAMES]
    results = lm_eval.simple_evaluate(backend.lm, tasks=names, metadata={"data": "sample"})
    assert set(names) <= results["results"].keys()
    assert len(backend.pair_counts) > len(names)
    assert backend.count_drains() == 1


@pytest.mark.parametrize(("is_command_line", "expected"), [(True, "true"), (False, "false")])
def test_only_the_command_line_setting_of_parallelism_is_overridden(
    is_command_line, expected, monkeypatch
):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    monkeypatch.setitem(sys.modules, "lm_eval._cli.run", SimpleNamespace())
    if not is_command_line:
        del sys.modules["lm_eval._cli.run"]
    backend = RecordingBackend()
    monkeypatch.setattr("benczechmark.harness.evaluator.wrap", lambda *_: backend)
    lm_eval.simple_evaluate(backend.lm, tasks=["benczechmark_snli"], metadata={"data": "sample"})
    assert backend.parallelism_settings == {expected}
    assert os.environ["TOKENIZERS_PARALLELISM"] == "false"


def test_a_generation_task_between_scored_tasks_keeps_all_rows(tasks, tmp_path):
    mixed_tasks = [tasks[0], task("cs_triviaQA"), tasks[1]]
    assert not run_tasks(RecordingBackend(), mixed_tasks, tmp_path / "run").failures
    assert read_rows(tmp_path / "run") == run_sequentially(mixed_tasks, tmp_path / "expected")


@pytest.mark.parametrize("stage", ["prepare", "submit", "consume"])
def test_a_failure_affects_only_its_own_task(stage, tasks, tmp_path, monkeypatch):
    expected = run_sequentially(tasks, tmp_path / "expected")
    first_task_backend = RecordingBackend()
    run_tasks(first_task_backend, tasks[:1], tmp_path / "first")
    error_index = {f"{stage}_error_index": len(first_task_backend.pair_counts)}
    backend = RecordingBackend(**({} if stage == "prepare" else error_index))
    failing_task = tasks[2]
    stock_parts = PreparedTask.parts

    def get_parts(self, *arguments):
        if stage == "prepare" and self is failing_task and backend.events:
            raise RuntimeError("prepare failed")
        return stock_parts(self, *arguments)

    ordered_tasks = [tasks[0], failing_task, tasks[1]]
    with monkeypatch.context() as patch:
        patch.setattr(PreparedTask, "parts", get_parts)
        outcome = run_tasks(backend, ordered_tasks, tmp_path / "run")
    assert outcome.failures == {failing_task.spec.name: f"RuntimeError: {stage} failed"}
    assert read_rows(tmp_path / "run") == expected | {failing_task.spec.name: {}}
    assert not list(tmp_path.glob("run/*/running-*"))
    assert not run_tasks(RecordingBackend(), ordered_tasks, tmp_path / "run").failures
    assert read_rows(tmp_path / "run") == expected


def test_a_planning_error_is_raised_after_the_submitted_call(tasks):
    def generate_calls():
        yield Call([Chunk(tasks[0], 0, [0])])
        raise OSError("unreadable")

    calls = pipeline_calls(RecordingBackend(), generate_calls())
    assert [len(rows) for _, rows in next(calls).results] == [1]
    with pytest.raises(OSError, match="unreadable"):
        next(calls)


def test_rounds_of_two_races_interleave(racing_tasks, tmp_path):
    single_backend, backend = RecordingBackend(), RecordingBackend()
    run_tasks(single_backend, racing_tasks[:1], tmp_path / "single", Effort.RACE)
    assert not run_tasks(backend, racing_tasks, tmp_path / "run", Effort.RACE).failures
    assert single_backend.count_drains() == 4  # One for each round.
    assert backend.count_drains() == 1
    expected = run_sequentially(racing_tasks, tmp_path / "expected", Effort.RACE)
    assert read_rows(tmp_path / "run") == expected


def test_interleaved_races_keep_processes_in_step(racing_tasks, tmp_path):
    process_count = 3
    barrier = threading.Barrier(process_count, timeout=120)

    def run_process(rank):
        backend = RecordingBackend()
        backend.workload = Workload(1e9, 1)  # Some processes get no call in a round.
        backend.lm._rank, backend.lm._world_size = rank, process_count
        backend.wait_for_others = barrier.wait
        return run_tasks(backend, racing_tasks, tmp_path / "run", Effort.RACE)

    with ThreadPoolExecutor(process_count) as executor:
        outcomes = list(executor.map(run_process, range(process_count)))
    expected = run_sequentially(racing_tasks, tmp_path / "expected", Effort.RACE)
    assert [outcome.failures for outcome in outcomes] == [{}] * process_count
    assert sum(outcome.computed for outcome in outcomes) == sum(map(len, expected.values()))
    assert read_rows(tmp_path / "run") == expected


def test_each_second_is_recorded_for_one_task(racing_tasks, tmp_path, monkeypatch):
    backend = RecordingBackend()
    fake_time = SimpleNamespace(monotonic=lambda: float(len(backend.events)))
    monkeypatch.setattr("benczechmark.utils.stopwatch.time", fake_time)
    monkeypatch.setattr("benczechmark.evaluation.pipeline.time", fake_time)
    run_tasks(backend, racing_tasks, tmp_path / "run", Effort.RACE)
    run = RunFolder(tmp_path / "run")
    seconds = [run.read(name).seconds for name in run.tasks()]
    assert min(seconds) > 0
    assert sum(seconds) == len(backend.events)


def test_slow_calls_shrink_after_the_submitted_call(tasks, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "SLOW_CALL", 1e-9)
    write_rows(tmp_path, "essay", [{"text": f"Věta {index}."} for index in range(10)])
    backend = RecordingBackend()
    backend.workload = Workload(1e9, 1)
    run_tasks(backend, [tasks[2], tasks[0], task("essay", tmp_path)], tmp_path / "run")
    assert backend.pair_counts[-10:] == [1] * 10
