"""All that a user chooses for a run, alike in Python, the command, lm-eval and Slurm's jobs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from benczechmark.catalogue.arguments import Arguments, parse_arguments
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import BENCZECHMARK, GenerateSpec, ProtocolOptions, TaskSpec
from benczechmark.runs.goals import Effort
from benczechmark.utils.errors import UserError

FORK_ARGUMENTS = {"normalize_log_probs": True, "truncate_strategy": "leave_description"}
"""Model arguments of the official fork, as the leaderboard's prompted tasks have them."""
JUDGE_ARGUMENTS = ("judge", "judge_backend", "judge_args", "judge_gen_kwargs", "rubric")
_SWITCHES = ("official", "generate", "chat", "sampling", "allow_truncation", "grade")
_AMONG_ARGUMENTS = ("data", "effort", "fork", "release", *_SWITCHES)
"""Options that may stand among the model's arguments, since lm-eval hands them over there."""
_TAKEN_BY: dict[str, Callable[[TaskSpec], object]] = {
    "official": lambda spec: spec.benchmark == BENCZECHMARK,
    "generate": lambda spec: spec.needs_logprobs,
    "release": lambda spec: spec.releases,
    "sampling": lambda spec: spec.protocol.sampling,
    "judge": lambda spec: spec.is_judged,
    "shots": lambda spec: spec.takes_shots or spec.is_corpus,
}


@dataclass(frozen=True)
class RunOptions:
    """`docs/running.md` explains each. `None` leaves the choice to the task."""

    tasks: Sequence[str] = (BENCZECHMARK,)
    data: str | None = None
    limit: int | None = None
    effort: str | None = None
    backend: str | None = None
    model_args: Arguments = ""
    gen_kwargs: Arguments = ""
    shots: int | None = None
    seed: int | None = None
    chat: bool | None = None
    official: bool | None = None
    generate: bool | None = None
    fork: str | None = None
    release: str | None = None
    sampling: bool | None = None
    allow_truncation: bool | None = None
    grade: bool | None = None
    token_cap: int | None = None
    confirm_run_unsafe_code: bool = False
    benchmark_options: Mapping[str, Any] = field(default_factory=dict)
    """Those that a benchmark declares for itself, such as `markers`."""
    system: str = ""
    multiturn: bool = True

    def __post_init__(self) -> None:
        if self.limit is not None and not (isinstance(self.limit, int) and self.limit > 0):
            raise UserError(f"The limit must be a whole number of rows from 1, not {self.limit!r}.")
        if self.token_cap is not None and not (
            isinstance(self.token_cap, int) and self.token_cap > 0
        ):
            raise UserError(f"The token cap must be a whole number from 1, not {self.token_cap!r}.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "RunOptions":
        """Any name that is no field is taken for a benchmark's own option. `None` is not given."""
        given = {name: value for name, value in given.items() if value is not None}
        known = {name: given.pop(name) for name in _FIELDS if name in given}
        own = {**known.pop("benchmark_options", {}), **given}
        return cls(**known, benchmark_options=own)

    @cached_property
    def all_arguments(self) -> dict[str, Any]:
        return parse_arguments(self.model_args, "--model-args")

    @property
    def model_arguments(self) -> dict[str, Any]:
        """Without those that are meant for the tasks, and that no model type takes."""
        ours = {*_AMONG_ARGUMENTS, *FORK_ARGUMENTS, *JUDGE_ARGUMENTS, *catalogue().options}
        return {name: value for name, value in self.all_arguments.items() if name not in ours}

    @cached_property
    def generation(self) -> dict[str, Any]:
        return parse_arguments(self.gen_kwargs, "--gen-kwargs")

    @property
    def chosen_effort(self) -> Effort:
        return Effort.named(self.get("effort"))

    def get(self, name: str) -> Any:
        """An option, wherever it was given."""
        value = getattr(self, name) if name in _FIELDS else self.benchmark_options.get(name)
        is_also_argument = name in _AMONG_ARGUMENTS or name not in _FIELDS
        return self.all_arguments.get(name) if value is None and is_also_argument else value

    def select(self) -> list[TaskSpec]:
        """The chosen tasks. An option that none of them takes is refused, and not ignored."""
        specs = catalogue().select(self.tasks)
        if unknown := self.benchmark_options.keys() - catalogue().options:
            raise UserError(f"There is no option `{min(unknown)}`. Check its spelling.")
        for name in (*_TAKEN_BY, *catalogue().options):
            if self.get(name) and not any(_takes(spec, name) for spec in specs):
                titles = {spec.suite for spec in catalogue().tasks.values() if _takes(spec, name)}
                scope = "tasks with shots" if name == "shots" else " and ".join(sorted(titles))
                raise UserError(f"The option `{name}` is for {scope} alone. Leave it out.")
        return specs

    def settings_for(self, spec: TaskSpec) -> Settings:
        """The task's defaults, except for the options that it takes."""
        for name in _SWITCHES:
            if not isinstance(self.get(name), bool | None):
                raise UserError(f"{name} must be true or false, not {self.get(name)!r}.")
        is_official = self._is_official(spec) and spec.benchmark == BENCZECHMARK
        protocol = ProtocolOptions() if is_official else spec.protocol
        if self.get("generate"):
            protocol = GenerateSpec.of(spec).protocol
        manifest = catalogue().benchmark_of(spec).manifest
        defaults = Settings(
            shots=protocol.shots,
            length=protocol.length,
            chat=None if protocol.chat else False,
            system=self.system,
            multiturn=self.multiturn,
            generation=self.generation,
            allow_truncation=protocol.truncate,
            fork=os.environ.get("BENCZECHMARK_FORK"),
            variables={
                name: "on" if value is True else str(value or "")
                for name in manifest.options
                if (value := self.get(name)) is not None
            },
        )
        given = {name: self.get(name) for name in (*_SWITCHES, "shots", "seed", "fork")}
        given |= {
            "length": self.all_arguments.get("max_length"),
            "official": is_official,
        }
        if manifest.releases and spec.releases:
            given["release"] = manifest.releases.current_on(
                self.get("release") or manifest.releases.latest
            )
        return replace(
            defaults, **{k: v for k, v in given.items() if v is not None and _takes(spec, k)}
        )

    def _is_official(self, spec: TaskSpec) -> bool:
        """Whoever names the fork, or passes one of its arguments, wants its numbers."""
        for name, value in FORK_ARGUMENTS.items():
            given = self.all_arguments.get(name, value)
            if given != value and spec.benchmark == BENCZECHMARK and not spec.is_corpus:
                raise UserError(
                    f"{spec.name} is scored as with {name}={value}, the leaderboard's setting. "
                    f"Remove {name}={given} from the model arguments."
                )
        is_implied = self.get("fork") or not self.all_arguments.keys().isdisjoint(FORK_ARGUMENTS)
        return bool(is_implied) if self.get("official") is None else self.get("official")

    def as_flags(self) -> list[str]:
        """The arguments that give `benczechmark run` these options."""
        flags = [f"--option={name}={value}" for name, value in self.benchmark_options.items()]
        for one in fields(self):
            name, value = one.name.replace("_", "-"), getattr(self, one.name)
            if one.name == "benchmark_options" or value == one.default:
                continue
            if isinstance(value, bool):
                flags.append(f"--{name}" if value else f"--no-{name}")
            else:
                flags.append(f"--{name}={','.join(value) if one.name == 'tasks' else value}")
        return flags


_FIELDS = frozenset(one.name for one in fields(RunOptions))


def _takes(spec: TaskSpec, option: str) -> object:
    if option in catalogue().options:
        return option in catalogue().benchmark_of(spec).manifest.options
    return _TAKEN_BY[option](spec) if option in _TAKEN_BY else True
