"""Makes pandas frames, and shows results in a terminal and in a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from benczechmark.metrics import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBERS = ("value", "stderr", "low", "high", "a", "b", "delta", "p_value", "chance", "majority")


def frame(rows: Iterable[Mapping[str, Any]], columns: list[str] | None = None) -> "DataFrame":
    """An undefined score is NaN. pandas is imported late, since commands do without it."""
    import pandas

    table = pandas.DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in _NUMBERS if name in (columns or ())})


def estimate_columns(estimate: Estimate) -> dict[str, float | None]:
    low, high = estimate.interval or (None, None)
    return {"value": estimate.value, "stderr": estimate.stderr, "low": low, "high": high}


class Displayed(ABC):
    @abstractmethod
    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        """A title, a table and notes."""

    def __repr__(self) -> str:
        title, table, notes = self._shown()
        return "\n".join([title, table.to_string(index=False, float_format=_number), *notes])

    def _repr_html_(self) -> str:
        title, table, notes = self._shown()
        paragraphs = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
        cells = table.to_html(index=False, float_format=_number, border=0)
        return f"<div><strong>{html.escape(title)}</strong>{cells}{paragraphs}</div>"


def _number(value: float) -> str:
    return f"{value:.4f}" if abs(value) < 1e6 else f"{value:.2e}"
