"""The commands and signatures behind `stored/0.3.0`, shared by its generator and its tests.

The fixtures record what release 0.3.0 wrote, so never regenerate them with later code. To add one,
check out commit 08e7e29 into OLD/benczechmark and run:

    PYTHONPATH=OLD:tests python -m support.frozen OUTPUT_DIRECTORY
"""

import gzip
import json
import shutil
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import msgspec

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.cli.main import main
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.models import load_backend
from benczechmark.evaluation.signing import task_info
from benczechmark.evaluation.task import PreparedTask
from benczechmark.evaluation.task_data import has_sample
from support.data import write_task
from support.fork import write_fork
from support.models import save_model
from support.servers import chat, last_turn, message

FROZEN_DIRECTORY = Path(__file__).parents[1] / "stored/0.3.0"
SERVED_MODEL_NAME = "served"
MODEL_ARGUMENTS = {"dtype": "float32", "device": "cpu"}


@dataclass(frozen=True)
class RunCommand:
    tasks: str
    options: str = ""
    """Further options of `run`, separated by spaces."""
    is_served: bool = False
    """Whether a scripted chat API answers, instead of the frozen model."""
    is_judged: bool = False
    row_limit: int | None = 3


_SHORT_ANSWERS = "--gen-kwargs=max_gen_toks=4"
RUN_COMMANDS = {
    "default": RunCommand("agree,belebele,cs_sqad32,essay,sentiment_fb", _SHORT_ANSWERS),
    "default-chat": RunCommand("agree", "--chat --backend=hf"),
    # A goal file is written only if the task has enough rows to race, which no sample has.
    "custom-race": RunCommand(
        "{frozen_directory}/custom/city.yaml", f"--effort=race {_SHORT_ANSWERS}", row_limit=None
    ),
    "official": RunCommand("agree,cs_sqad32,essay", "--official"),
    "generate": RunCommand("cs_sqad32,snli", f"--generate {_SHORT_ANSWERS}"),
    "generate-served": RunCommand("cs_sqad32,snli", "--generate", is_served=True),
    "livebench": RunCommand("livebench_spatial,livebench_typos", _SHORT_ANSWERS),
    "seacrowd": RunCommand("seacrowd_nusax_senti_ind,seacrowd_qasina", _SHORT_ANSWERS),
    "seacrowd-served": RunCommand("seacrowd_xcopa_vie,seacrowd_xm3600_ind", is_served=True),
    "elitr": RunCommand("elitr_conv_dev_mt,elitr_qa_dev_st", _SHORT_ANSWERS, is_judged=True),
    "readme_eval": RunCommand("readme_eval", _SHORT_ANSWERS),
}
REFUSED_COMMAND = RunCommand("seacrowd_qasina", is_served=True)

# Overrides of `Settings` that every applicable BenCzechMark task is signed with.
PROTOCOL_VARIANTS = ("official", "generate")
# Variant name -> a task and the overrides of its `Settings`.
SETTING_VARIANTS = {
    "shots": ("benczechmark_snli", {"shots": 2}),
    "seed": ("benczechmark_snli", {"seed": 5}),
    "length": ("benczechmark_snli", {"length": 1000}),
    "block": ("benczechmark_snli", {"block": 4}),
    "system": ("benczechmark_snli", {"system": "Buď stručný."}),
    "chat": ("benczechmark_snli", {"chat": True}),
    "single-turn": ("benczechmark_snli", {"chat": True, "multiturn": False}),
    "single-turn-seacrowd": ("seacrowd_qasina", {"chat": True, "multiturn": False}),
    "generation": ("benczechmark_cs_ner", {"generation": {"max_gen_toks": 9}}),
    "release": ("livebench_spatial", {"release": "2024-08-31"}),
    "markers": ("elitr_qa_dev_st", {"variables": {"markers": "on"}}),
    "sampling": ("elitr_qa_dev_st", {"sampling": True}),
}
# The same, for a chat API.
SERVED_VARIANTS = {
    "served": ("seacrowd_xcopa_vie", {}),
    "served-single-turn": ("seacrowd_qasina", {"multiturn": False}),
}


def reply_deterministically(request):
    """Return a chat reply that depends only on `request`, and that also parses as a verdict."""
    text = rf"A \boxed{{{1 + len(str(last_turn(request))) % 10}}}"
    usage = {"prompt_tokens": len(str(request["messages"])) // 2, "completion_tokens": 5}
    return message(text, beside={"usage": usage})


def unpack_fork(output_directory, frozen_directory=FROZEN_DIRECTORY):
    """Write the frozen stand-in for the fork, whose checksum is part of official signatures."""
    files = json.loads(gzip.decompress((frozen_directory / "fork.json.gz").read_bytes()))
    for relative_path, text in files.items():
        path = output_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return output_directory


@contextmanager
def open_commands(
    command,
    run_directory,
    fork_directory,
    frozen_directory=FROZEN_DIRECTORY,
    reply=reply_deterministically,
):
    """Yield the argument lists that produce `run_directory`, while a chat API serves `reply`."""
    with chat(reply) as (server_arguments, _):
        local_arguments = ",".join(f"{name}={value}" for name, value in MODEL_ARGUMENTS.items())
        run_arguments = [
            "run",
            SERVED_MODEL_NAME if command.is_served else str(frozen_directory / "model"),
            f"--model-args={server_arguments if command.is_served else local_arguments}",
            f"--tasks={command.tasks.format(frozen_directory=frozen_directory)}",
            f"--out={run_directory}",
            *("--name=frozen", "--data=sample"),
            *command.options.split(),
        ]
        if command.row_limit:
            run_arguments.append(f"--limit={command.row_limit}")
        if "--official" in run_arguments:
            run_arguments.append(f"--fork={fork_directory}")
        judge_arguments = [
            *("judge", str(run_directory), "judge", "--data=sample"),
            f"--model-args={server_arguments}",
        ]
        yield [run_arguments, judge_arguments] if command.is_judged else [run_arguments]


def compute_signatures(fork_directory, frozen_directory=FROZEN_DIRECTORY):
    """Return the signature of every task and variant, keyed by (task name, variant name)."""
    local_backend = load_backend(None, str(frozen_directory / "model"), dict(MODEL_ARGUMENTS))
    infos = {}
    for name, spec in catalogue().tasks.items():
        if not has_sample(spec):
            infos[name, "default"] = task_info(_prepare_without_data(spec))
            continue
        infos[name, "default"] = task_info(_prepare_sample(name, {}), local_backend)
        for variant in PROTOCOL_VARIANTS if spec.benchmark == "benczechmark" else ():
            if variant == "generate" and spec.is_corpus:
                continue
            options = RunOptions(**{variant: True})
            task = _prepare_sample(name, {"fork": str(fork_directory)}, options)
            infos[name, variant] = task_info(task, local_backend)
    for variant, (name, overrides) in SETTING_VARIANTS.items():
        infos[name, variant] = task_info(_prepare_sample(name, overrides), local_backend)
    with chat(reply_deterministically) as (server_arguments, _):
        base_url = server_arguments.removeprefix("base_url=")
        served_backend = load_backend(None, SERVED_MODEL_NAME, {"base_url": base_url})
        for variant, (name, overrides) in SERVED_VARIANTS.items():
            infos[name, variant] = task_info(_prepare_sample(name, overrides), served_backend)
    return {key: json.loads(msgspec.json.encode(info.signature)) for key, info in infos.items()}


def _prepare_sample(name, overrides, options=None):
    spec = catalogue().tasks[name]
    settings = replace((options or RunOptions()).settings_for(spec), **overrides)
    return prepare([(spec, settings)], "sample")[0]


def _prepare_without_data(spec):
    """Return a task with no rows, whose signature is complete except for the data checksums."""
    data = SimpleNamespace(
        spec=spec,
        examples=[],
        pool=None,
        checksum=None,
        input_checksum=None,
        release=None,
        sample=False,
        size_warning=None,
    )
    with patch.object(PreparedTask, "parts"):  # The constructor renders the first row.
        return PreparedTask(data, RunOptions().settings_for(spec))


def _pack_fork(output_path):
    with tempfile.TemporaryDirectory() as directory:
        paths = sorted(path for path in write_fork(Path(directory)).rglob("*") if path.is_file())
        files = {str(path.relative_to(directory)): path.read_text("utf-8") for path in paths}
    output_path.write_bytes(gzip.compress(json.dumps(files).encode(), mtime=0))


def _write_refused_run(output_directory, fork_directory):
    """Write a run in which the server rejected the second of three rows."""
    question = _prepare_sample(REFUSED_COMMAND.tasks, {}).examples[1].values["question"]

    def reject_second_row(request):
        if question in last_turn(request):
            return 400, {"error": {"message": "Rejected."}}
        return reply_deterministically(request)

    run_directory = output_directory / "refused"
    with open_commands(
        REFUSED_COMMAND, run_directory, fork_directory, reply=reject_second_row
    ) as commands:
        main(commands[0])


def write_fixtures(output_directory):
    output_directory.mkdir(parents=True)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 16384}
    save_model(output_directory / "model", seed=0, **sizes)
    tokenizer_path = output_directory / "model/tokenizer.json"
    tokenizer_path.write_bytes(msgspec.json.format(tokenizer_path.read_bytes(), indent=-1))
    write_task(
        output_directory / "custom",
        rows=[(f"{index}?", "a") for index in range(160)],
        prompts=[{"question": "{{ q }}"}, {"question": "Otázka: {{ q }}"}],
    )
    _pack_fork(output_directory / "fork.json.gz")
    fork_directory = unpack_fork(Path(tempfile.mkdtemp()), output_directory)
    records = [
        {"task": name, "variant": variant, "signature": signature}
        for (name, variant), signature in compute_signatures(
            fork_directory, output_directory
        ).items()
    ]
    (output_directory / "signatures.jsonl").write_bytes(
        msgspec.json.Encoder().encode_lines(records)
    )
    for name, command in RUN_COMMANDS.items():
        run_directory = output_directory / "runs" / name
        with open_commands(command, run_directory, fork_directory, output_directory) as commands:
            for arguments in commands:
                assert main(arguments) == 0, arguments
    _write_refused_run(output_directory, fork_directory)
    shutil.rmtree(fork_directory)


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
