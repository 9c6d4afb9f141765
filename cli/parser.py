"""The commands and their options. It imports nothing heavy, so that `--help` is instant."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import benczechmark
from benczechmark.cli.shared_flags import (
    add_arguments,
    add_backend,
    add_consent,
    add_data,
    add_job_options,
    add_paths,
    add_prompt_options,
    add_rows,
    add_run_options,
    add_share,
    add_tasks,
    at_least,
)

_CARD = "the GPU that times are estimated for, such as a100 (h100)"


class _Version(argparse.Action):
    """Looks the version up only when asked, since that takes longer than `--help`."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"benczechmark {benczechmark.__version__}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="benczechmark",
        description="Evaluates language models on BenCzechMark and four further benchmarks, "
        "and ranks them by duels.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    demo = command("demo", "rank three small models on the embedded sample, and write a report")
    demo.add_argument("models", nargs="*", metavar="MODEL", help="other models to use")
    demo.add_argument(
        "--out", type=Path, default=Path("results/demo"), help="default: %(default)s", metavar="DIR"
    )

    run = command("run", "evaluate a model; repeating the command resumes it")
    run.add_argument(
        "models",
        nargs="+",
        metavar="MODEL",
        help="NAME[@REVISION], a model's, adapter's or Trainer's folder, or a GGUF file",
    )
    run.add_argument(
        "--out", type=Path, metavar="DIR", help="the run (results/MODEL), or a folder for several"
    )
    run.add_argument("--name", help="the name in rankings (MODEL)")
    run.add_argument("--step", type=at_least(0), metavar="N", help="of training, for `curves`")
    run.add_argument("--parameters", metavar="SIZE", help="such as 7B, if the backend cannot tell")
    run.add_argument("--model-type", metavar="TYPE", help="such as pretrained or chat")
    add_share(run)
    run.add_argument(
        "--token-cap",
        type=at_least(1),
        metavar="N",
        help="stop once a server has read and written N tokens; repeating the command goes on",
    )
    add_run_options(run)

    plan = command("plan", "estimate what a run will cost at each effort, without the weights")
    plan.add_argument("model", metavar="MODEL", help="as for run")
    plan.add_argument("--card", help=_CARD)
    plan.add_argument("--trial", action="store_true", help="load the model, and measure its rate")
    plan.add_argument("--json", action="store_true")
    add_run_options(plan)

    rank = command("rank", "rank models by duel win score")
    add_paths(rank, "runs, lm-eval output folders, submission files, or folders of them")
    form = rank.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")
    rank.add_argument("--html", type=Path, metavar="FILE", help="write a report, too")
    rank.add_argument(
        "--examples", action="store_true", help="put the text of some test rows into the report"
    )
    add_data(rank, purpose="for --examples and --published: ")
    rank.add_argument("--published", action="store_true", help="add the leaderboard's models")
    rank.add_argument("--max-size", metavar="SIZE", help="only models up to a size, such as 10B")
    rank.add_argument(
        "--model-type", metavar="TYPE", help="only such models, as pretrained or chat"
    )
    add_tasks(rank)

    duel = command("duel", "compare two models task by task")
    duel.add_argument("a", type=Path, metavar="A", help="a run, lm-eval output or submission")
    duel.add_argument("b", type=Path, metavar="B", help="another")
    duel.add_argument("--json", action="store_true", help='print JSON for "A beats B"')
    add_tasks(duel)

    for ranks in (rank, duel):
        ranks.add_argument(
            "--official", action="store_true", help="use the leaderboard's tests and categories"
        )
        ranks.add_argument(
            "--without", type=Path, metavar="DIR", help="leave out what `contamination` found"
        )

    table = command("table", "print scores with intervals, and draw figures, for a paper")
    add_paths(table, "as for rank")
    table.add_argument(
        "--format", choices=["text", "csv", "json", "markdown", "latex", "bibtex"], default="text"
    )
    table.add_argument(
        "--by", choices=["task", "category", "all"], help="task for csv and json, and else all"
    )
    table.add_argument("--figures", type=Path, metavar="DIR", help="write PDF and SVG files here")
    add_tasks(table)

    errors = command("errors", "show the rows that a model got wrong, with their prompts")
    errors.add_argument("run", type=Path, metavar="RUN", help="a run or an lm-eval output folder")
    errors.add_argument("--against", type=Path, metavar="RUN", help="show where the two differ")
    errors.add_argument("--limit", type=at_least(0), metavar="N", help="rows of each task (3)")
    errors.add_argument("--json", action="store_true", help="print JSON, by default with all rows")
    add_data(errors)
    errors.add_argument("--model", help="its tokenizer, if the run's name is not the model's")
    errors.add_argument("--fork", metavar="DIR", help="a clone of the fork, for an official run")
    add_tasks(errors)

    submit = command("submit", "write a submission file for the public leaderboard")
    submit.add_argument("run", type=Path, metavar="RUN", help="a run, or a folder of lm-eval logs")
    submit.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")

    rows = command("rows", "print per-row results as JSON Lines")
    rows.add_argument("run", type=Path, metavar="RUN", help="a run or an lm-eval output folder")
    add_tasks(rows)

    listing = command("list", "list the tasks")
    listing.add_argument("pattern", nargs="?", metavar="PATTERN", help="a glob, category or word")

    show = command("show", "show a task's source, and a prompt as the model sees it")
    show.add_argument("task", metavar="TASK")
    show.add_argument("--prompt", type=at_least(0), default=0, metavar="N", help="default: 0")
    show.add_argument("--row", type=at_least(0), default=0, metavar="N", help="default: 0")
    add_data(show, default="sample")
    show.add_argument("--model", help="cut the prompt as for this model's tokenizer and limit")
    add_prompt_options(show)
    _add_grading_commands(command)
    _add_training_commands(command)
    _add_cluster_commands(command)
    return parser


def _add_grading_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    prompts = command("prompts", "write prompts to a file, for a system that cannot be called")
    prompts.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    prompts.add_argument(
        "--format",
        choices=["jsonl", "openai"],
        default="jsonl",
        help="rows to add an `answer` to, or OpenAI's batch format (jsonl)",
    )
    prompts.add_argument("--model", metavar="NAME", help="the model that a batch asks")
    add_rows(prompts)
    add_prompt_options(prompts)

    score = command("score", "grade answers that were made elsewhere, with no model")
    score.add_argument("task", metavar="TASK", help="a name, category or glob")
    score.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="answers, lm-eval's logs, or a run"
    )
    add_data(score)
    score.add_argument("--out", type=Path, metavar="DIR", help="keep them as a run, for `rank`")
    score.add_argument("--name", help="the model's name, if not the one in the files")
    score.add_argument("--generate", action="store_true", help="let them duel with such runs")
    score.add_argument("--oracle", action="store_true", help="grade the references themselves")
    score.add_argument("--release", metavar="DATE", help="count this LiveBench release alone")
    score.add_argument("--answer-column", metavar="NAME", help="if not answer or pred")
    score.add_argument("--reference-column", metavar="NAME", help="if not reference or gold")
    add_consent(score)

    readme = command(
        "readme", "print a repository as a row of readme_eval, or score READMEs for it"
    )
    readme.add_argument("repository", type=Path, metavar="REPOSITORY", help="a folder")
    readme.add_argument("readmes", nargs="*", type=Path, metavar="README", help="files to score")

    for grades in (score, readme):
        form = grades.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print JSON")
        form.add_argument("--rows", action="store_true", help="print each answer's score")

    judge = command("judge", "have a model judge ELITR-Bench answers; repeating it resumes")
    judge.add_argument("run", type=Path, metavar="RUN", help="a run, or a folder of runs")
    judge.add_argument("judge", metavar="JUDGE", help="a hub name, a folder, or a served model")
    judge.add_argument("--rubric", type=int, help="5 for Prometheus, else 10")
    judge.add_argument("--name", help="the name of its verdicts (JUDGE)")
    judge.add_argument("--json", action="store_true", help="print JSON")
    add_tasks(judge)
    add_backend(judge)
    add_arguments(judge)

    export = command("export", "write ELITR-Bench answers and verdicts in the authors' format")
    export.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    export.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets a file per task"
    )

    for reads in (judge, export):
        add_data(reads)


def _add_training_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    curves = command("curves", "show scores over the steps of a training, and test the last")
    add_paths(curves, "runs, or folders of them")
    curves.add_argument("--json", action="store_true", help="print JSON")
    curves.add_argument(
        "--figure", type=Path, metavar="FILE", help="draw them as .pdf, .svg or .png"
    )
    curves.add_argument("--by-task", action="store_true", help="show tasks, not categories")
    add_tasks(curves)

    search = command("contamination", "find test rows in a corpus; repeating it resumes")
    search.add_argument(
        "corpus",
        nargs="+",
        type=Path,
        metavar="CORPUS",
        help="text, JSON Lines, Parquet or folders",
    )
    add_tasks(search)
    add_data(search)
    search.add_argument("--release", metavar="DATE", help="of LiveBench (2024-11-25)")
    search.add_argument(
        "--out",
        type=Path,
        default=Path("contamination"),
        metavar="DIR",
        help="default: %(default)s",
    )
    search.add_argument(
        "--ngram", type=int, default=13, metavar="N", help="words that must match (13)"
    )
    search.add_argument(
        "--min-words", type=int, metavar="N", help="of a text that is matched whole (8)"
    )
    search.add_argument("--workers", type=at_least(1), metavar="N", help="processes (all cores)")
    search.add_argument("--json", action="store_true", help="print JSON")
    add_share(search)
    search.add_argument("--slurm", action="store_true", help="submit it as an array of jobs")
    add_job_options(search)


def _add_cluster_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    fetch = command("fetch", "download data, official prompts and models for offline use")
    fetch.add_argument("--data", default=os.environ.get("BENCZECHMARK_DATA"), metavar="DIR")
    add_tasks(fetch)
    fetch.add_argument("--official", action="store_true", help="the official prompts, too")
    fetch.add_argument("--fork", metavar="DIR", help="copy those from this clone of the fork")
    fetch.add_argument("--model", action="append", metavar="NAME[@REVISION]", help="a model, too")
    fetch.add_argument("--published", action="store_true", help="the leaderboard's submissions")
    fetch.add_argument("--verify", action="store_true", help="only check the folder, offline")

    slurm = command("slurm", "submit models to Slurm; repeating it submits what is missing")
    slurm.add_argument("models", nargs="+", metavar="MODEL")
    slurm.add_argument(
        "--out", type=Path, default=Path("results"), metavar="DIR", help="holds a run per model"
    )
    slurm.add_argument("--card", help=_CARD)
    add_job_options(slurm)
    slurm.add_argument("--gpus", type=at_least(0), metavar="N", help="per node (1)")
    slurm.add_argument(
        "--serve", action="store_true", default=None, help="start a vLLM server in each job"
    )
    slurm.add_argument("--nodes", type=at_least(1), metavar="N", help="per job, with --serve (1)")
    add_run_options(slurm)

    status = command("status", "show what is done, running and failed")
    status.add_argument("path", type=Path, metavar="PATH", help="a run, or a folder of runs")

    merge = command("merge", "check that jobs computed each row once, and summarise")
    merge.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    merge.add_argument("--report", type=Path, metavar="DIR", help="rank them, and write it here")
    merge.add_argument("--official", action="store_true", help="rank by the leaderboard's tests")
