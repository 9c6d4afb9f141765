"""A task of this pack as an lm-eval `Task`.

One task holds all its prompts. Its requests are of a type of their own, which `serve` answers,
because fitting a prompt takes the model's tokenizer and stock requests are plain text.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
from lm_eval.api.instance import Instance
from lm_eval.api.task import Task
from lm_eval.config.task import TaskConfig
from lm_eval.filters import build_filter_ensemble

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import GenerateSpec, TaskSpec
from benczechmark.data.records import shorten
from benczechmark.evaluation.loading import prepare_usable
from benczechmark.evaluation.schedules import Schedule
from benczechmark.evaluation.task import PreparedTask
from benczechmark.evaluation.task_data import choose_data
from benczechmark.runs.goals import Effort
from benczechmark.runs.results import RowResult, TaskInfo
from benczechmark.runs.scores import TaskScore, score_task
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError

REQUEST_TYPE = "benczechmark_rows"


class PackTask(Task):
    OUTPUT_TYPE = REQUEST_TYPE

    def __init__(self, config: dict[str, Any], spec: TaskSpec | None = None) -> None:
        self.spec = spec = spec or catalogue().tasks[config["task"]]
        self.VERSION = spec.version
        self.options = RunOptions(model_args=config.get("metadata") or {})
        """They hold the model's arguments and `--metadata`, and so are never written out."""
        self.info: TaskInfo | None = None
        self.effort = self.options.chosen_effort
        self.schedule: Schedule
        """It is known once lm-eval has said which rows it wants."""
        self._prepared: PreparedTask | None = None
        self._instances: list[Instance] = []
        self._filters = [build_filter_ensemble("none", [["take_first", None]])]
        usual_shots = self.options.settings_for(spec).shots
        self._config = TaskConfig(
            task=spec.name,
            dataset_path=spec.source.dataset,
            dataset_name=spec.source.config,
            test_split=spec.source.test,
            metric_list=[{"metric": "prompts"}],
            fewshot_split=spec.source.shots,
            output_type="loglikelihood_rolling" if spec.is_corpus else "multiple_choice",
            num_fewshot=config.get("num_fewshot", usual_shots) if spec.takes_shots else 0,
        )
        if not spec.is_corpus and (
            not spec.has_choices or self.options.settings_for(spec).generate
        ):
            self._config.output_type, self._config.generation_kwargs = "generate_until", {}

    @property
    def prepared(self) -> PreparedTask:
        if not self._prepared:
            load([self])
        assert self._prepared
        return self._prepared

    @property
    def settings(self) -> Settings:
        """lm-eval hands over the shots and the generation arguments in a task's configuration."""
        generation = dict(self.config.generation_kwargs or {})
        settings = self.options.settings_for(self.spec)
        return replace(settings, shots=self.config.num_fewshot, generation=generation)

    @property
    def asked_spec(self) -> TaskSpec:
        """The task as far as it decides which models can do it."""
        return GenerateSpec.of(self.spec) if self.settings.generate else self.spec

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        self.options = replace(self.options, seed=self.options.seed if seed is None else seed)

    def override_metric(self, metric_name: str) -> None:
        """`--predict_only` leaves programs unrun. Other grading is free, and changes no log."""
        if self.spec.protocol.runs_code:
            self.options = replace(self.options, grade=False)

    def has_training_docs(self) -> bool:
        return False

    def has_validation_docs(self) -> bool:
        return False

    def has_test_docs(self) -> bool:
        return True

    def test_docs(self) -> list[dict[str, Any]]:
        """What lm-eval logs of each row: no sealed text, and not megabytes of tests."""
        rows = self.prepared.data.test.rows
        if self.spec.is_free_form:
            rows = [{} if self.spec.protocol.sealed else shorten(row, 5000) for row in rows]
        return [{"doc_id": i} | row for i, row in enumerate(rows)]

    def doc_to_text(self, doc: dict[str, Any]) -> str:
        return "" if self.spec.is_corpus else self.prepared.full_text(0, doc["doc_id"])

    def doc_to_target(self, doc: dict[str, Any]) -> Any:
        example = self.prepared.examples[doc["doc_id"]]
        if self.spec.protocol.sealed or example.fault:
            return ""
        return example.gold if self.spec.has_choices else example.references or example.text

    def doc_iterator(
        self,
        *,
        rank: int = 0,
        limit: int | None = None,
        world_size: int = 1,
        samples: list[int] | None = None,
    ) -> Iterator[tuple[int, Any]]:
        """Gives each process consecutive rows, which share shots, and `samples` in their order."""
        docs = self.test_docs()
        if samples and (len(set(samples)) < len(samples) or set(samples) - set(range(len(docs)))):
            raise UserError(
                f"The samples of {self.spec.name} must be different rows from 0 to {len(docs) - 1}."
            )
        chosen = [docs[i] for i in samples] if samples else docs[: limit or None]
        self.schedule = Schedule(self.prepared, self.effort, [doc["doc_id"] for doc in chosen])
        if self.effort is Effort.QUICK:
            chosen = [docs[doc_id] for doc_id in self.schedule.doc_ids]
        if world_size > 1 and self.prepared.shares_passages:
            # A process then gets the same passages in every task, in whatever rows they stand.
            chosen.sort(key=lambda doc: digest(self.prepared.passage(doc["doc_id"])))
        start, stop = (len(chosen) * edge // world_size for edge in (rank, rank + 1))
        return enumerate(chosen[start:stop], start)

    def build_all_requests(
        self, *, limit: int | None = None, samples: Any = None, rank: int = 0, **options: Any
    ) -> None:
        docs = self.doc_iterator(
            rank=rank, limit=limit, world_size=options.get("world_size", 1), samples=samples
        )
        self._instances = [
            request
            for number, doc in docs
            for request in self.construct_requests(doc, "", metadata=(self.spec.name, number, 1))
        ]
        if self._instances and not self.spec.protocol.sealed:  # What `--write_out` prints.
            self._instances[0].arguments = (self.doc_to_text(self._instances[0].doc),)

    def construct_requests(self, doc: dict[str, Any], ctx: str, **fields: Any) -> list[Instance]:
        prompts = range(self.prepared.spec.prompt_count)
        return [Instance(REQUEST_TYPE, doc, (ctx,), prompt, **fields) for prompt in prompts]

    def process_results(self, doc: dict[str, Any], results: list[Any]) -> dict[str, Any]:
        return {"prompts": [row for row in results if row]}  # A race leaves some rows out.

    def aggregation(self) -> dict[str, Any]:
        return {"prompts": self._summarise}

    def _summarise(self, docs: list[list[dict[str, Any]]]) -> TaskScore:
        assert self.info
        rows = msgspec.convert(list(itertools.chain(*docs)), list[RowResult])
        return score_task(self.info, rows, self.schedule.goal().effort)

    def higher_is_better(self) -> dict[str, bool]:
        return {}

    def dump_config(self) -> dict[str, Any]:
        metadata = {"version": self.VERSION, "benczechmark": msgspec.to_builtins(self.info)}
        return self.config.to_dict() | {"metadata": metadata}


def load(tasks: Iterable[PackTask]) -> dict[str, str]:
    """Brings the tasks' data and shots up to date with their settings, failing for all at once.

    Returns the reason for each task that fails alone.
    """
    unloaded = []
    for task in tasks:
        settings, old = task.settings, task._prepared
        if old is None or bool(old.settings.shots) != bool(settings.shots):
            unloaded.append(task)
        elif old.settings != settings:
            task._prepared = PreparedTask(old.data, settings)
    if not unloaded:
        return {}
    data = choose_data(unloaded[0].options.get("data"))
    loaded, failures = prepare_usable([(t.spec, t.settings) for t in unloaded], data)
    usable = [task for task in unloaded if task.spec.name not in failures]
    for task, prepared in zip(usable, loaded, strict=True):
        task._prepared = prepared
    return failures
