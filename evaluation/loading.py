"""Gets a selection of tasks ready, or says in one message all that stands in the way."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial

import msgspec

from benczechmark.backends.base import Capabilities
from benczechmark.catalogue.fork import Fork
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import GenerateSpec, TaskSpec
from benczechmark.evaluation.grading import require_gradable
from benczechmark.evaluation.task import PreparedTask
from benczechmark.evaluation.task_data import HUB, SAMPLE, has_sample, load_data
from benczechmark.utils.errors import FaultyRows, MissingData, UserError, causes, grouped, some
from benczechmark.utils.garbage_collection import pause_garbage_collection
from benczechmark.utils.notes import say

Wanted = tuple[TaskSpec, Settings]
_WITHOUT_HUB = (
    "Without a connection, name a folder that `benczechmark fetch` filled, or the embedded sample: "
    """--data DIR or --data sample (for lm_eval, --metadata '{"data": "sample"}')."""
)
CHOSE_GENERATE = (
    "The backend gives no log-probabilities, so the model answers in text (--generate)."
)
_LISTED = 12  # Problems in one message.


def existing(wanted: Iterable[Wanted], data: str) -> tuple[list[Wanted], list[str]]:
    """Leaves out the tasks that the release or the sample does not have, with a note on them."""
    kept, absent = [], {}
    for spec, settings in wanted:
        if settings.release and not spec.releases[settings.release]:
            absent[spec.name] = f"Not in release {settings.release}"
        elif settings.generate and spec.is_corpus:
            absent[spec.name] = "Left out, since perplexity needs log-probabilities"
        elif data == SAMPLE and not has_sample(spec):
            absent[spec.name] = "Not in the embedded sample"
        else:
            kept.append((spec, settings))
    notes = [
        f"{reason}: {some((name for name in absent if absent[name] == reason), 3)}."
        for reason in dict.fromkeys(absent.values())
    ]
    if not kept:
        raise UserError(" ".join([*notes, "Select other tasks or other data."]))
    return kept, notes


def named_capabilities(options: RunOptions) -> Capabilities | None:
    """Of the model type that the options name, if they do. Importing one takes seconds."""
    if not (options.backend or "base_url" in options.model_arguments):
        return None
    from benczechmark.backends.selection import choose_type

    return choose_type(options.backend, options.model_arguments, "hf-prefix").capabilities


def needs_generate(options: RunOptions, specs: Iterable[TaskSpec], able: Capabilities) -> bool:
    """Whether the user has named no protocol, and only `--generate` lets the model do the tasks."""
    if able.logprobs or None not in able.media or options.get("generate") is not None:
        return False
    return any(s.needs_logprobs and not options.settings_for(s).official for s in specs)


def prepare_chosen(
    options: RunOptions, data: str, graded_here: bool = True
) -> tuple[list[PreparedTask], dict[str, str]]:
    """The chosen tasks that can run, and the reason for each that fails alone."""
    if (able := named_capabilities(options)) and needs_generate(options, options.select(), able):
        options = replace(options, generate=True)
        say([CHOSE_GENERATE])
    wanted, notes = existing(
        [(spec, options.settings_for(spec)) for spec in options.select()], data
    )
    graded = [spec for spec, settings in wanted if settings.grade]
    require_gradable(graded, options.confirm_run_unsafe_code, graded_here)
    tasks, failures = prepare_usable(wanted, data)
    say(notes + [f"{name} is left out: {reason}" for name, reason in failures.items()])
    return tasks, failures


def prepare(wanted: Iterable[Wanted], data: str) -> list[PreparedTask]:
    return load_all(_steps(wanted, data), data)


def prepare_usable(
    wanted: Iterable[Wanted], data: str
) -> tuple[list[PreparedTask], dict[str, str]]:
    """As `prepare`, but a task with many faulty rows fails alone. Returns those reasons too."""
    loaded, problems = _attempt_all(_steps(wanted, data))
    if not (loaded and all(isinstance(error, FaultyRows) for error in problems.values())):
        raise _unusable(list(loaded), problems, data)
    return list(loaded.values()), {name: str(error) for name, error in problems.items()}


def _steps(wanted: Iterable[Wanted], data: str) -> dict[str, Callable[[], PreparedTask]]:
    open_fork, steps = cache(Fork), dict[str, Callable[[], PreparedTask]]()
    for spec, settings in wanted:
        if settings.official:
            spec = open_fork(settings.fork, data).official(spec)
        if settings.generate:
            spec = GenerateSpec.of(spec)
        if settings.variables:
            spec = msgspec.structs.replace(spec, vars=spec.vars | settings.variables)
        steps[spec.name] = partial(_prepare_one, spec, settings, data)
    return steps


def _prepare_one(spec: TaskSpec, settings: Settings, data: str) -> PreparedTask:
    with_shots = settings.shots > 0 and spec.takes_shots
    return PreparedTask(load_data(spec, data, with_shots, settings.release), settings)


def load_all[T](steps: Mapping[str, Callable[[], T]], data: str) -> list[T]:
    """Takes a function that loads each task."""
    loaded, problems = _attempt_all(steps)
    if problems:
        raise _unusable(list(loaded), problems, data)
    return list(loaded.values())


def _attempt_all[T](
    steps: Mapping[str, Callable[[], T]],
) -> tuple[dict[str, T], dict[str, Exception]]:
    loaded, problems = {}, dict[str, Exception]()
    for name, step in steps.items():
        try:
            with pause_garbage_collection():
                loaded[name] = step()
        except (UserError, OSError) as error:
            if any("ConnectionError" in type(cause).__name__ for cause in causes(error.__cause__)):
                # Each further try would wait out the same retries.
                raise UserError(f"{name}: {error}\n{_WITHOUT_HUB}") from error
            problems[name] = error
    return loaded, problems


def _unusable(loaded: list[str], problems: Mapping[str, Exception], data: str) -> UserError:
    lines = grouped({name: str(problem) for name, problem in problems.items()})
    if len(lines) > _LISTED and all(isinstance(e, MissingData) for e in problems.values()):
        lines = [*lines[:3], f"  and {len(lines) - 3} more files"]
    if data == HUB:
        lines.append(_WITHOUT_HUB)
    elif absent := [name for name, error in problems.items() if isinstance(error, MissingData)]:
        selection = shlex.quote(",".join(_selectors(absent)))
        lines.append(
            f"To download: benczechmark fetch --data {shlex.quote(data)} --tasks {selection}"
        )
    if loaded:
        lines.append(f"To run the others: --tasks {','.join(loaded)}")
    heading = f"The data is not usable for {len(problems)} of {len(loaded) + len(problems)} tasks:"
    return UserError("\n".join([heading, *lines]))


def _selectors(names: list[str]) -> Iterable[str]:
    """What selects these tasks in a command: many by their benchmark, a folder by its path."""
    selectors: dict[str, None] = {}
    for name in names:
        benchmark = (
            catalogue().benchmark_of(spec) if (spec := catalogue().tasks.get(name)) else None
        )
        if benchmark and not benchmark.is_built_in:
            selectors[str(benchmark.folder)] = None
        else:
            selectors[benchmark.name if benchmark and len(names) > 5 else name] = None
    return selectors
