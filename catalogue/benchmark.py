"""A benchmark: task files beside a `benchmark.yaml`, as `docs/benchmarks.md` describes."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from benczechmark.catalogue.releases import Releases
from benczechmark.catalogue.spec import CUSTOM, TaskSpec
from benczechmark.catalogue.task_files import load_specs
from benczechmark.catalogue.yaml_files import read_fields
from benczechmark.metrics.registry import MetricTraits, register_metrics
from benczechmark.utils.bounds import Positive
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError
from benczechmark.utils.extras import require_modules
from benczechmark.utils.hooks import load_hook
from benczechmark.utils.text_files import read_text

MANIFEST = "benchmark.yaml"
BUILT_IN = Path(__file__).parents[1] / "tasks"
HookName = Literal["rubric", "read_answers", "export_answers", "repository_row"]


class Equality(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a benchmark's measure of language equality is taken over."""

    families: list[str]
    speakers: dict[str, Positive]


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z][A-Za-z0-9_]*\Z")]
    title: str
    citation: str = ""
    means: list[Literal["category", "language", "overall"]] = []
    """Which means of tasks are reported. The overall one is that of the categories."""
    mixes_metrics: bool = False
    """Whether a mean takes each task's own metric, with perplexities apart, as one `score`."""
    equality: Equality | None = None
    metrics: dict[str, MetricTraits] = {}
    options: dict[str, str] = {}
    """The `vars` of its tasks that a user may set, each with what it does."""
    releases: Releases | None = None
    hooks: dict[HookName, str] = {}
    failed_answer: str | None = None
    """What the benchmark's own tools store as the answer when a request fails."""
    requires: list[str] = []
    """The modules that grading imports."""
    extra: str | None = None


@dataclass
class Benchmark:
    manifest: Manifest
    folder: Path

    @classmethod
    def load(cls, folder: Path) -> "Benchmark":
        """Task files are read when they are first needed, and Python runs only for a hook."""
        try:
            fields = read_fields(folder / MANIFEST, "benchmark")
            manifest = msgspec.convert(fields, Manifest, strict=False)
            register_metrics(manifest.name, manifest.metrics)
        except ValueError as error:
            raise UserError(f"{folder / MANIFEST} is not a valid benchmark: {error}.") from None
        return cls(manifest, folder)

    @cached_property
    def tasks(self) -> dict[str, TaskSpec]:
        """Each name begins with the benchmark's."""
        fields = {"benchmark": self.name, "suite": self.manifest.title}
        if not self.is_built_in and (code := _python_in(self.folder)):
            fields["code"] = digest(code)  # A built-in hook changes only with its task's version.
        files = filter(is_task_file, sorted(self.folder.iterdir()))
        specs = [spec for path in files for spec in load_specs(path, fields)]
        if not specs:
            raise UserError(f"{self.folder} has no task file beside its {MANIFEST}. Add one.")
        if len(tasks := {spec.name: spec for spec in specs}) < len(specs):
            raise UserError(f"Two files in {self.folder} define tasks of one name. Rename one.")
        return tasks

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        members = defaultdict(list)
        for spec in self.tasks.values():
            for group in groups_of(spec):
                members[group].append(spec.name)
        return {group: self._by_default(names) for group, names in members.items()}

    def matches(self, pattern: str) -> list[str]:
        """The tasks of a name, a group or a glob. A glob matches the names of tasks alone."""
        fitting = (name for name in self.tasks if fnmatchcase(name, pattern))
        return self.groups.get(pattern) or self._by_default(list(fitting))

    def _by_default(self, names: list[str]) -> list[str]:
        """A task that is not `default` is selected only by names that select no other kind."""
        return [name for name in names if self.tasks[name].default] or names

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def is_built_in(self) -> bool:
        return self.folder.parent == BUILT_IN

    @property
    def sample(self) -> Path:
        """The data folder that `--data sample` stands for."""
        return self.folder / "sample"

    def hook(self, name: HookName) -> Any:
        """`None` if the benchmark has none of that name."""
        target = self.manifest.hooks.get(name)
        return load_hook(f"{self.name}.{target}") if target else None

    def require_installed(self) -> None:
        require_modules(self.manifest.title, self.manifest.requires, self.manifest.extra)

    def mean_groups(
        self, scored: Container[str], release: str | None
    ) -> dict[str, dict[str, list[TaskSpec]]]:
        """For categories and for languages, the tasks of each group that has a mean."""
        groups: dict[str, dict[str, list[TaskSpec]]] = defaultdict(lambda: defaultdict(list))
        for spec in self.tasks.values():
            if (spec.default or spec.name in scored) and spec.releases.get(release or "", 1):
                groups["category"][group_name(self.name, spec.category)].append(spec)
                if spec.language:
                    language = group_name(self.name, spec.family or "", spec.language)
                    groups["language"][language].append(spec)
        return groups


CUSTOM_TASKS = Benchmark(Manifest(CUSTOM, "Custom tasks"), BUILT_IN / CUSTOM)
"""What single task files belong to."""


def _python_in(folder: Path) -> dict[str, Any]:
    """The text of each module. Only a folder with modules is searched for further ones."""
    if not (modules := {path.name: read_text(path) for path in sorted(folder.glob("*.py"))}):
        return {}
    packages = {path.name: _python_in(path) for path in sorted(folder.glob("[!.]*/"))}
    return {name: content for name, content in (modules | packages).items() if content}


def is_benchmark(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def is_task_file(path: Path) -> bool:
    """A file whose name begins with `_` is only included by others."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    return is_yaml and path.name != MANIFEST and not path.name.startswith(("_", "."))


def groups_of(spec: TaskSpec) -> list[str]:
    family, language = spec.family or "", spec.language or ""
    parts = [[], [spec.category], [family], [language], [family, language]]
    names = [group_name(spec.benchmark, *part) for part in parts]
    return [name for name in dict.fromkeys([*names, *spec.groups]) if name != spec.name]


def group_name(benchmark: str, *parts: str) -> str:
    ending = re.sub(r"\W+", "_", " ".join(parts).lower()).strip("_")
    return f"{benchmark}_{ending}" if ending else benchmark
