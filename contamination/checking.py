"""From tasks and a corpus to the test rows that stand in it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from benczechmark.catalogue.options import RunOptions
from benczechmark.contamination.corpus import find_files
from benczechmark.contamination.index import Index, Lengths
from benczechmark.contamination.scanning import Journal, Searched, own_parts, search_parts
from benczechmark.contamination.targets import targets
from benczechmark.evaluation.loading import existing, load_all
from benczechmark.evaluation.task_data import choose_data, load_data
from benczechmark.runs.flags import FLAGS_FILE, Finding, TaskFlags
from benczechmark.utils.checksums import digest
from benczechmark.utils.files import write_json
from benczechmark.utils.notes import say

_RULES = 1  # Raise it with any change to what matches.


class Check:
    """Making it reads the tasks and lists the corpus, which finds most faults."""

    def __init__(
        self, corpus: Sequence[Path], options: RunOptions, lengths: Lengths, out: Path
    ) -> None:
        self._files, self._lengths, self.out = find_files(corpus, ignored=out), lengths, out
        data = choose_data(options.data)
        wanted, notes = existing([(s, options.settings_for(s)) for s in options.select()], data)
        say(notes)
        steps = {
            spec.name: partial(load_data, spec, data, False, own.release) for spec, own in wanted
        }
        self._tasks = load_all(steps, data)
        self._uses = targets(self._tasks, lengths)
        self.key = digest([_RULES, lengths, list(self._uses)])
        self._journal = Journal(out / f"searched-{self.key}")

    @cached_property
    def _index(self) -> Index:
        return Index(list(self._uses), self._lengths)

    def search(self, share: tuple[int, int], workers: int) -> None:
        if parts := own_parts(self._files, self._journal, share, workers):
            search_parts(parts, self._index, self._journal, workers)

    def unfinished_jobs(self, jobs: int) -> list[int]:
        return [job for job in range(jobs) if own_parts(self._files, self._journal, (job, jobs), 1)]

    def flags(self) -> dict[str, TaskFlags] | None:
        """Also writes them into the folder. `None` while part of the corpus is not searched."""
        if self._journal.lacking(self._files):
            return None
        uses, findings = list(self._uses.values()), defaultdict[str, dict[int, Finding]](dict)
        for text, path, line in self._first_places():
            for task, doc_id, column in uses[text]:
                findings[task].setdefault(doc_id, Finding(doc_id, column, str(path), line))
        searchable = defaultdict(set)
        for use in itertools.chain.from_iterable(map(uses.__getitem__, self._index.searchable)):
            searchable[use.task].add(use.doc_id)
        flags = {
            name: TaskFlags(
                rows=len(task.examples),
                flagged=sorted(findings[name]),
                too_short=len(task.examples) - len(searchable[name]),
                sample=task.sample,
                found=[findings[name][doc_id] for doc_id in sorted(findings[name])],
            )
            for task in self._tasks
            for name in [task.spec.name]
        }
        write_json(self.out / FLAGS_FILE, flags)
        return flags

    def _first_places(self) -> Iterator[tuple[int, Path, int]]:
        """Each test text that was found, with its file and its line or row from 1."""
        numbers = {file.key: number for number, file in enumerate(self._files)}
        lines, first = defaultdict[int, dict[int, int]](dict), dict[int, tuple[int, int, int]]()
        for record in self._journal.records():
            if isinstance(record, Searched) and (file := numbers.get(record.file)) is not None:
                lines[file][record.block] = record.lines
                for text, line in record.found.items():
                    place = file, record.block, line
                    first[text] = min(first.get(text, place), place)
        starts = {
            file: [0, *itertools.accumulate(map(own.__getitem__, range(len(own))))]
            for file, own in lines.items()
        }
        for text, (file, block, line) in sorted(first.items(), key=lambda pair: pair[::-1]):
            yield text, self._files[file].path, starts[file][block] + line + 1
