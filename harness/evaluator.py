"""What `simple_evaluate` and `evaluate` do in addition when tasks of this pack are selected."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from lm_eval.api.model import CachingLM
from lm_eval.evaluator_utils import get_sample_size
from lm_eval.tasks import TaskManager

from benczechmark.backends.hf import HfBackend
from benczechmark.backends.selection import ModelType, wrap
from benczechmark.catalogue.arguments import parse_arguments
from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation.grading import require_gradable
from benczechmark.evaluation.judging import Judge, JudgeOptions
from benczechmark.evaluation.loading import CHOSE_GENERATE, existing, needs_generate
from benczechmark.evaluation.models import require_capable
from benczechmark.evaluation.requirements import require_able, require_room, unreadable_corpora
from benczechmark.evaluation.signing import task_info
from benczechmark.evaluation.task_data import choose_data
from benczechmark.harness.results import add_results
from benczechmark.harness.serving import serve
from benczechmark.harness.task import REQUEST_TYPE, PackTask, load
from benczechmark.leaderboard.eligibility import announce
from benczechmark.utils.errors import UserError
from benczechmark.utils.notes import logger
from benczechmark.utils.secrets import masked, redacting_logs, remember_secrets


def simple_evaluate_with(
    stock: Callable[..., Any], call: dict[str, Any], ours: list[str], others: list[Any]
) -> Any:
    with redacting_logs():
        call, failures = _check_early(call, ours, others)
        results = _without_secrets(stock(**call))
    for name, reason in failures.items():
        logger.error("%s failed, and is not in the results: %s", name, reason)
    return results


def _check_early(
    call: dict[str, Any], ours: list[str], others: list[Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Builds our tasks before the model loads. Returns the call with them, and any failures."""
    arguments, manager = parse_arguments(call["model_args"], "model_args"), call["task_manager"]
    metadata = arguments | ((manager and manager.metadata) or {}) | (call["metadata"] or {})
    remember_secrets({"gen_kwargs": call["gen_kwargs"]})
    shots = {} if call["num_fewshot"] is None else {"num_fewshot": call["num_fewshot"]}
    # lm-eval's own tasks may be the ones that take the shots.
    specs = RunOptions(
        ours, model_args=metadata, shots=None if others else call["num_fewshot"]
    ).select()
    model = call["model"].lm if isinstance(call["model"], CachingLM) else call["model"]
    model_type = ModelType.named(model) if isinstance(model, str) else ModelType.of(type(model))
    if needs_generate(RunOptions(model_args=metadata), specs, model_type.capabilities):
        metadata = metadata | {"generate": True}
        logger.warning(CHOSE_GENERATE)
    built = {spec.name: PackTask({"metadata": metadata} | shots, spec) for spec in specs}
    wanted = [(task.spec, task.settings) for task in built.values()]
    kept, notes = existing(wanted, choose_data(metadata.get("data")))
    tasks = [built[spec.name] for spec, _ in kept]
    for note in notes:
        logger.warning(note)
    for task in tasks if call["predict_only"] else []:
        task.override_metric("bypass")
    _require_consent(tasks, call)
    require_capable(model_type, [task.asked_spec for task in tasks])
    failures = load(tasks)
    for name, reason in failures.items():
        logger.error("%s is left out: %s", name, reason)
    tasks = [task for task in tasks if task.spec.name not in failures]
    if manager is None:
        manager = TaskManager(include_defaults=bool(others), metadata=metadata)
    if (given := RunOptions(model_args=arguments).model_arguments).keys() != arguments.keys():
        call = call | {"model_args": given}
    return call | {"tasks": [*others, *tasks], "task_manager": manager}, failures


def _without_secrets(results: dict[str, Any] | None) -> dict[str, Any] | None:
    """lm-eval puts the model's arguments into its results, and into those of its own tasks."""
    if not results:
        return results
    if "config" in results:
        results["config"] = masked(results["config"])
    for config in results.get("configs", {}).values():
        config.update(
            masked({k: config[k] for k in ("metadata", "generation_kwargs") if k in config})
        )
    for samples in results.get("samples", {}).values():
        for sample in samples:  # A request holds its generation arguments.
            sample["arguments"] = [
                tuple(masked(part) if isinstance(part, dict) else part for part in request)
                for request in sample["arguments"]
            ]
    return results


def _require_consent(tasks: Sequence[PackTask], call: dict[str, Any]) -> None:
    graded = [task.spec for task in tasks if task.settings.grade]
    require_gradable(graded, call["confirm_run_unsafe_code"])


def evaluate_with(
    stock: Callable[..., Any], call: dict[str, Any], tasks: dict[str, PackTask]
) -> Any:
    with redacting_logs():
        return _without_secrets(_evaluate(stock, call, tasks))


def _evaluate(stock: Callable[..., Any], call: dict[str, Any], tasks: dict[str, PackTask]) -> Any:
    lm, options = call["lm"], next(iter(tasks.values())).options
    _require_consent(list(tasks.values()), call)
    model = lm.lm if isinstance(lm, CachingLM) else lm
    require_capable(ModelType.of(type(model)), [task.asked_spec for task in tasks.values()])
    backend = wrap(model, options.model_arguments)
    # A model that was loaded beforehand has no arguments to read the length from.
    length = model._max_length if isinstance(backend, HfBackend) else None
    for task in tasks.values():
        task.options = replace(
            task.options,
            model_args={"max_length": length} | task.options.all_arguments,
            chat=True if call["apply_chat_template"] else task.options.chat,
            multiturn=call["fewshot_as_multiturn"] is not False or not call["apply_chat_template"],
            system=call["system_instruction"] or "",
        )
    load(tasks.values())
    prepared = [task.prepared for task in tasks.values()]
    require_able(backend, prepared)
    logger.info("The tasks run through %s.", backend.route)
    for name, reason in unreadable_corpora(backend, prepared).items():
        raise UserError(f"{name}: {reason}")
    chosen = {name: _doc_ids(task, call) for name, task in tasks.items()}
    require_room(backend, {task.prepared: chosen[name] for name, task in tasks.items()})
    judges, planned = _judges(options, tasks.values()), []
    for name, task in tasks.items():
        task.info = task_info(task.prepared, backend)
        task.info.about["effort"] = task.schedule.goal().effort
        if judge := judges.get(name):
            task.info.about = task.info.about | {"judges": {judge.name: judge.facts}}
        planned.append((task.info, len(chosen[name])))
    for note in announce(planned, options.chosen_effort):
        logger.warning(note)
    if isinstance(lm, CachingLM):
        logger.warning("--use_cache does not cover these tasks. `benczechmark run` resumes.")

    answer = partial(serve, backend, judges, tasks, call["log_samples"])
    with patch.object(backend.lm, REQUEST_TYPE, answer, create=True):
        results = stock(**call)
    if results:
        for note in add_results(
            results, [results["results"][name]["prompts,none"] for name in tasks]
        ):
            logger.warning(note)
    return results


def _doc_ids(task: PackTask, call: dict[str, Any]) -> list[int]:
    samples, limit = (
        (call["samples"] or {}).get(task.spec.name),
        get_sample_size(task, call["limit"]),
    )
    return sorted(doc["doc_id"] for _, doc in task.doc_iterator(limit=limit, samples=samples))


def _judges(options: RunOptions, tasks: Iterable[PackTask]) -> dict[str, Judge]:
    if not options.get("judge"):
        return {}
    judge = JudgeOptions(
        str(options.get("judge")),
        options.get("judge_backend"),
        parse_arguments(options.get("judge_args"), "judge_args"),
        parse_arguments(options.get("judge_gen_kwargs"), "judge_gen_kwargs"),
        options.get("rubric"),
    )
    judged = [task.spec for task in tasks if task.spec.is_judged]
    return judge.load(judged, choose_data(options.get("data")))
