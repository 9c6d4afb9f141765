"""BibTeX for the benchmarks and datasets behind some tasks."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.leaderboard.table_formats import latex_text
from benczechmark.utils.text_files import read_text

FILE = "citations.bib"
_ENTRY = re.compile(r"(?ms)^(?:% tasks: ([^\n]*)\n)?(@.*?^\})")


def bibtex(tasks: Iterable[str]) -> str:
    """A dataset whose paper is not on record is cited by its address."""
    specs = (catalogue().tasks[task] for task in tasks if task in catalogue().tasks)
    return "\n\n".join(dict.fromkeys(entry for spec in specs for entry in _entries(spec))) + "\n"


def _entries(spec: TaskSpec) -> Iterator[str]:
    benchmark = catalogue().benchmark_of(spec)
    path, own = benchmark.folder / FILE, spec.name.removeprefix(f"{spec.benchmark}_")
    for patterns, entry in _ENTRY.findall(read_text(path)) if path.exists() else []:
        if not patterns or any(fnmatchcase(own, pattern) for pattern in patterns.split()):
            yield entry
    source = spec.source
    if source.dataset and not source.files:
        yield _by_address(source.dataset, f"https://huggingface.co/datasets/{source.dataset}")
    elif address := next(filter(None, source.raw_files(with_inputs=False).values()), None):
        in_github = re.match(
            r"https://(?:raw\.githubusercontent|github)\.com/([^/]+/[^/]+)", address
        )
        home = (
            f"https://github.com/{in_github[1]}" if in_github else "/".join(address.split("/")[:3])
        )
        yield _by_address(source.dataset or spec.name, home)


def _by_address(name: str, address: str) -> str:
    key = re.sub(r"\W+", "-", name.lower(), flags=re.ASCII)
    title = latex_text(name).replace(r"\allowbreak{}", "")
    fields = {"key": key, "title": f"{{{title}}}", "url": address, "note": "Dataset"}
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return f"@misc{{dataset-{key},\n{lines}}}"
