"""What `inspect` returns."""

import html
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from geoconf.model.report import Cell, Line, Report
from geoconf.printable import printable

LONGEST_CELL = 40


@dataclass(frozen=True, repr=False)
class Inspection:
    """How one input is read. `geoconf.inspect` makes one."""

    _facts: dict[str, Any]
    _sample: list[dict[str, Any]]

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints. Its `sample` holds the first rows."""
        return deepcopy({**self._facts, "sample": self._sample})

    def __repr__(self) -> str:
        lines = [f"{name:<13}{text}" for name, text in self._worded().items()]
        table = self._sample_table().text().strip("\n")
        return "\n".join([*lines, "", table])

    def _repr_html_(self) -> str:
        items = [
            f"<dt>{name}</dt><dd>{html.escape(text)}</dd>" for name, text in self._worded().items()
        ]
        return f"<dl>{''.join(items)}</dl>\n{self._sample_table().html()}"

    def _worded(self) -> dict[str, str]:
        return {name: printable(_words(value)) for name, value in self._facts.items() if value}

    def _sample_table(self) -> Report:
        headers = list(self._sample[0]) if self._sample else []
        return Report(
            title="First rows",
            facts=[],
            headers=headers,
            lines=[_line(row) for row in self._sample],
            key="",
            table_file="",
            wordy=frozenset(range(len(headers))),
        )


def _line(row: dict[str, Any]) -> Line:
    texts = ["" if value is None else str(value) for value in row.values()]
    cells = [Cell(text[:LONGEST_CELL]) for text in texts]
    return Line(locale="", cells=cells, n_rows=0)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(_pair(name, part) for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(value)
    return str(value)


def _pair(name: str, value: Any) -> str:
    if isinstance(value, int):
        return f"{name}: {value:,}"
    return f"{name}: {value}"
