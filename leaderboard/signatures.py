"""One line that says how a model's scores came about, to quote beside them."""

from collections.abc import Iterable

from benczechmark.leaderboard.entries import Entry
from benczechmark.utils.checksums import digest

_SETTINGS = ("protocol", "shots", "seed", "length", "chat", "release")
_SOFTWARE = {
    "transformers_version": "transformers",
    "lm_eval_version": "lm-eval",
    "benczechmark_version": "version",
}


def signature_line(entry: Entry) -> str:
    """`setup` is a checksum of all that must be equal for a duel: data, prompts and settings."""
    results = list(entry.tasks.values())
    parts = {
        "benchmark": _joined(result.benchmark for result in results),
        "tasks": str(len(results)),
        **{name: _joined(result.protocol.get(name) for result in results) for name in _SETTINGS},
        "effort": _joined(result.effort for result in results),
        "rows": str(sum(len(result.doc_ids) for result in results)),
        "data": "sample" if any(result.sample for result in results) else "",
        "setup": digest({name: result.protocol for name, result in entry.tasks.items()})[:8],
        **{name: _joined(entry.software.get(name, ())) for name in ("precision", "logits")},
        **{title: _joined(entry.software.get(key, ())) for key, title in _SOFTWARE.items()},
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value)


def _joined(values: Iterable[object]) -> str:
    return "+".join(sorted({str(value) for value in values if value is not None}))
