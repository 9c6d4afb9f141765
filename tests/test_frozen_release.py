"""Signatures and runs that release 0.3.0 wrote stay valid.

`support.frozen` describes how `stored/0.3.0` was generated. A failure here means that users' runs
would no longer resume or compare: fix the code, and do not regenerate the fixtures.
"""

import json
import shutil

import pytest

from benczechmark.backends.identity import describe_model
from benczechmark.catalogue.index import catalogue
from benczechmark.contamination.scanning import Journal
from support import frozen
from support.data import printed_rows, read_lines, write_lines

RUNS_DIRECTORY = frozen.FROZEN_DIRECTORY / "runs"
FROZEN_SIGNATURES = {
    (record["task"], record["variant"]): record["signature"]
    for record in read_lines(frozen.FROZEN_DIRECTORY / "signatures.jsonl")
}
UNSIGNED_MODEL_ARGUMENTS = """
    attn_implementation base_url batch_size block_size ca_cert_path cache_dir cache_tokens
    config_source data_parallel_size device device_map distributed_executor_backend dtype
    enable_prefix_caching enforce_eager gpu_memory_utilization kv_cache_memory_bytes
    local_files_only logits_cache low_cpu_mem_usage max_batch_size max_cpu_memory max_length
    max_memory_per_gpu max_model_len max_num_batched_tokens max_num_seqs max_retries num_concurrent
    offload_folder parallelize pipeline_parallel_size provider revision softmax_dtype swap_space
    tensor_parallel_size timeout token_budget tokenizer_backend tp_plan truncation
    trust_remote_code verify_certificate version
"""


@pytest.fixture(scope="module")
def fork_directory(tmp_path_factory):
    return frozen.unpack_fork(tmp_path_factory.mktemp("frozen_fork"))


def drop_null_entries(signature):
    """Resuming treats a null entry and a missing entry as equal."""
    return {
        half: {key: value for key, value in entries.items() if value is not None}
        for half, entries in signature.items()
    }


def read_result_files(run_directory):
    paths = [*run_directory.glob("*/rows-*.jsonl"), *run_directory.glob("*/grades-*.jsonl")]
    return {path: path.read_bytes() for path in paths if path.stat().st_size}


def delete_last_row(task_directory):
    """Remove the highest `doc_id` and its grades, as if the run had been interrupted."""
    paths = [*task_directory.glob("rows-*.jsonl"), *task_directory.glob("grades-*.jsonl")]
    last_doc_id = max(record["doc_id"] for path in paths for record in read_lines(path))
    for path in paths:
        write_lines(path, [row for row in read_lines(path) if row["doc_id"] != last_doc_id])
    (task_directory / "summary.json").unlink(missing_ok=True)


def assert_contains(actual, expected, location=""):
    """Assert that `actual` has every value of `expected`. It may have further keys."""
    if isinstance(expected, dict):
        assert expected.keys() <= actual.keys(), location
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{location}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{location}/{index}")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-5, abs=1e-4), location
    else:
        assert actual == expected, location


def test_every_task_keeps_its_signature(fork_directory):
    signatures = frozen.compute_signatures(fork_directory)
    assert FROZEN_SIGNATURES.keys() <= signatures.keys()
    for key, expected in FROZEN_SIGNATURES.items():
        assert drop_null_entries(signatures[key]) == drop_null_entries(expected), key


def test_fixtures_cover_every_benchmark_and_protocol():
    assert sum(variant == "default" for _, variant in FROZEN_SIGNATURES) == 343
    infos = [json.loads(path.read_bytes()) for path in RUNS_DIRECTORY.glob("*/*/task.json")]
    assert {info["benchmark"] for info in infos} == {"custom"} | {
        catalogue().tasks[name].benchmark for name, _ in FROZEN_SIGNATURES
    }
    assert list(RUNS_DIRECTORY.glob("*/*/goal-race-*.json"))
    assert {info["signature"]["protocol"]["protocol"] for info in infos} == {
        signature["protocol"]["protocol"] for signature in FROZEN_SIGNATURES.values()
    }


def test_unsigned_model_arguments_stay_unsigned():
    assert describe_model(dict.fromkeys(UNSIGNED_MODEL_ARGUMENTS.split(), 1)) == {}


@pytest.mark.parametrize("run_name", frozen.RUN_COMMANDS)
def test_run_resumes_and_recomputes_only_missing_rows(cli, tmp_path, fork_directory, run_name):
    run_directory = shutil.copytree(RUNS_DIRECTORY / run_name, tmp_path / "run")
    expected_rows = printed_rows(cli, run_directory)
    expected_files = read_result_files(run_directory)
    command = frozen.RUN_COMMANDS[run_name]
    with frozen.open_commands(command, run_directory, fork_directory) as commands:
        outputs = [cli(*arguments).out for arguments in commands]
        assert "(0 rows newly" in outputs[0]
        assert read_result_files(run_directory) == expected_files

        for path in run_directory.glob("*/task.json"):
            delete_last_row(path.parent)
        assert len(printed_rows(cli, run_directory)) < len(expected_rows)
        for arguments in commands:
            cli(*arguments)
    assert_contains(printed_rows(cli, run_directory), expected_rows)
    row_count = sum(len(read_lines(path)) for path in run_directory.glob("*/rows-*.jsonl"))
    assert row_count == len(expected_rows)


def test_refused_row_is_retried(cli, tmp_path, fork_directory):
    run_directory = shutil.copytree(frozen.FROZEN_DIRECTORY / "refused", tmp_path / "run")
    assert [bool(row.get("answer")) for row in printed_rows(cli, run_directory)] == [1, 0, 1]
    requests = []

    def record_request(request):
        requests.append(request)
        return frozen.reply_deterministically(request)

    with frozen.open_commands(
        frozen.REFUSED_COMMAND, run_directory, fork_directory, reply=record_request
    ) as commands:
        cli(*commands[0])
    assert len(requests) == 1
    assert [bool(row.get("answer")) for row in printed_rows(cli, run_directory)] == [1, 1, 1]


def test_contamination_journal_is_decoded(tmp_path):
    (tmp_path / "job.log").write_text('["Searched","key",1,20,300,{"4":5}]\n["Ended","key",2]\n')
    searched, ended = Journal(tmp_path).records()
    assert (searched.file, searched.block, searched.lines, searched.size) == ("key", 1, 20, 300)
    assert searched.found == {4: 5}
    assert (ended.file, ended.blocks) == ("key", 2)
