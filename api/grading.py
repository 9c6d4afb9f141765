"""Grades and judges answers that exist already."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benczechmark.api.sources import PathLike, Source, Tasks, source_paths, task_names
from benczechmark.catalogue.arguments import Arguments, parse_arguments
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.predictions import scoring
from benczechmark.evaluation.predictions.batches import of_one_model
from benczechmark.evaluation.predictions.files import read_answers
from benczechmark.evaluation.predictions.logs import logged_answers
from benczechmark.evaluation.predictions.prediction import Prediction
from benczechmark.evaluation.stored_answers import finished_score, grade_run, load_answered
from benczechmark.evaluation.task_data import SAMPLE, choose_data
from benczechmark.leaderboard.discovery import find, find_one
from benczechmark.leaderboard.lm_eval_output import is_results_file
from benczechmark.leaderboard.run_views import Run, Scores
from benczechmark.runs.folder import RunFolder
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.secrets import redacting_logs


def score(
    tasks: Tasks,
    *files: PathLike | Run,
    data: PathLike | None = None,
    out: PathLike | None = None,
    name: str | None = None,
    generate: bool = False,
    oracle: bool = False,
    release: str | None = None,
    answer_column: str | None = None,
    reference_column: str | None = None,
    confirm_run_unsafe_code: bool = False,
) -> Scores:
    """Grades answers that were made elsewhere, with no model.

    Args:
        tasks: The tasks that are answered.
        files: Files of answers, lm-eval's output, or one run whose answers are not graded yet.
        data: As for `evaluate`. A file that has references needs none.
        out: Keeps the result as a run, or as a run for each model, which `rank` takes.
        name: The model's name, in place of those that the files give.
        generate: Takes the answers as replies under that protocol, so that they duel with its
            runs. Answers to `prompts`, and labels for a task that is scored by AUROC, imply it.
        oracle: Grades the references themselves, in place of files.
        release: Counts the questions of this release alone.
        answer_column: The column of answers, if its name is not a usual one.
        reference_column: Likewise.
        confirm_run_unsafe_code: Allows running the models' programs, in a sandbox.
    """
    specs, paths = RunOptions(task_names(tasks), release=release).select(), source_paths(files)
    if oracle == bool(paths):
        raise UserError("Name the answers to grade, or add --oracle to grade the references.")
    if any(RunFolder(path).exists() for path in paths):
        if out or release or len(paths) > 1:
            raise UserError(
                "A run is graded in its own folder. Name one, without --out and --release."
            )
        return _score_run(RunFolder(paths[0]), specs, data, confirm_run_unsafe_code)
    # A stored run must be of one release, so that it can duel.
    release = scoring.release_for(specs, release, needs_one=bool(out or oracle))
    if oracle:
        sets, notes = scoring.of_references(specs, choose_data(data), release)
    elif own := scoring.in_own_format(paths, specs):
        sets, notes = own, []
    else:
        columns = {"answer": answer_column, "reference": reference_column}
        source, answers = choose_data(data), [one for p in paths for one in _read(p, columns)]
        answers = of_one_model(answers, name)
        sets, notes = scoring.against_data(answers, specs, source, release, bool(out), generate)
    return as_scores(
        scoring.grade_sets(sets, notes, Path(out) if out else None, confirm_run_unsafe_code)
    )


def judge(
    runs: Source,
    model: str,
    *,
    tasks: Tasks | None = None,
    data: PathLike | None = None,
    rubric: int | None = None,
    name: str | None = None,
    backend: str | None = None,
    model_args: Arguments = None,
    gen_kwargs: Arguments = None,
) -> Scores:
    """Has a model judge the answers in runs, and stores its verdicts there. Repeating it resumes.

    Args:
        runs: A run, or a folder of runs.
        model: The judge: a hub name, a folder, or the name that a server knows.
        tasks: All judged tasks that the runs have, by default.
        data: The data that the runs answered.
        rubric: The top score of the rubric. For ELITR-Bench, 5 for Prometheus and else 10.
        name: The name of its verdicts, if not the model's.
        backend: As for `evaluate`, and so are `model_args` and `gen_kwargs`.
    """
    from benczechmark.evaluation.judging import JudgeOptions, judge_stored

    chosen = catalogue().select(task_names(tasks)) if tasks else []
    specs, paths = {spec.name: spec for spec in chosen} or catalogue().tasks, source_paths([runs])
    folders = [one for path in paths for one in find(path) if isinstance(one, RunFolder)]
    if not folders:
        raise UserError(
            f"Verdicts are kept in a run, and {some(paths)} is none. Make one with "
            f"`benczechmark score TASK {paths[0]} --out DIR`."
        )
    held = {
        folder: [task for task in folder.tasks() if task in specs and specs[task].is_judged]
        for folder in folders
    }
    if not (stored := [(folder, folder.read(task)) for folder in held for task in held[folder]]):
        raise UserError(f"{some(paths)} holds no answers for a judge. Run a judged task first.")
    source = choose_data(data or (SAMPLE if stored[0][1].info.sample else None))
    work = [(f, s, load_answered(specs[s.info.name], s.info, source).examples) for f, s in stored]
    with redacting_logs():
        arguments = parse_arguments(model_args, "--model-args")
        generation = parse_arguments(gen_kwargs, "--gen-kwargs")
        options = JudgeOptions(model, backend, arguments, generation, rubric, name)
        judges = options.load((specs[one.info.name] for _, one in stored), source)
        count = judge_stored(judges, work)
    names, results = Counter(folder.name() for folder in folders), {}
    for folder in filter(held.get, folders):
        title = folder.name() + (f" ({folder.path})" if names[folder.name()] > 1 else "")
        scores = [finished_score(folder, folder.read(task)) for task in held[folder]]
        results[title] = Run(folder.name(), folder.path, scores)
    by = some(dict.fromkeys(one.name for one in judges.values()))
    return Scores(results, [f"{count} answers were newly judged by {by}."])


def as_scores(graded: scoring.Graded) -> Scores:
    paths = {name: folder.path for name, folder in graded.folders.items()}
    runs = {name: Run(name, paths.get(name), scores) for name, scores in graded.models.items()}
    return Scores(runs, list(dict.fromkeys(graded.notes)), graded.answers)


def _score_run(
    folder: RunFolder, specs: Sequence[TaskSpec], data: PathLike | None, runs_code: bool
) -> Scores:
    scores, notes = grade_run(folder, specs, os.fspath(data) if data else None, runs_code)
    name = folder.name()
    answers = [(name, one, row) for one in scores for rows in one.counted for row in rows]
    return as_scores(scoring.Graded({name: scores}, answers, notes, {name: folder}))


def _read(path: Path, columns: dict[str, str | None]) -> list[Prediction]:
    if not any(map(is_results_file, [path, *path.glob("*.json"), *path.glob("*/*.json")])):
        return read_answers(path, columns)
    output = find_one(path)
    return logged_answers(output.name(), output.path, map(output.read, output.tasks()))
