"""`inspect`: show an input's read plan, what becomes of its rows, and the first few of them."""

import html
from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from threading import Event
from typing import Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.model.fields import INPUT, RESOLVED, TRUE, UNKNOWN
from geoconf.model.observations import is_abstained
from geoconf.model.report import Cell, Line, Report
from geoconf.options import Reading
from geoconf.printable import printable
from geoconf.reading.checks.review import Review
from geoconf.reading.containers.opening import open_table
from geoconf.reading.plan import ReadPlan
from geoconf.reading.read import read
from geoconf.reading.rows import Rows
from geoconf.units import counted

LONGEST_CELL = 40

SHOWN = ("row_no", "id", "locale", "outcome", "reason", *TRUE, *RESOLVED)
SAMPLE_ROWS = 5
MOST_COLUMNS = 12
MOST_LOCALES = 30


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


def inspect(
    source: Any,
    *,
    gazetteer: Any = None,
    truth: Any = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    table: str | None = None,
    query: str | None = None,
    crs: Any = None,
    encoding: str | None = None,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Inspection:
    """Show how an input will be read: which column is what, and what becomes of its rows.

    Parameters
    ----------
    source : path, DataFrame or GeoDataFrame
        One input.
    gazetteer, truth, columns, sheet, layer, table, query, crs, encoding
        As for `read`.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Inspection
        Print it, or take its `summary` as a dict.

    Examples
    --------
    >>> geoconf.inspect("examples/airports.csv").summary["roles"]["tier"]
    'tier'
    """
    with progress.watched(on_progress, cancel):
        rows = read(
            source,
            gazetteer=gazetteer,
            truth=truth,
            columns=columns,
            sheet=sheet,
            layer=layer,
            table=table,
            query=query,
            crs=crs,
            encoding=encoding,
        )
        counts, sample = _read_through(rows)
    return Inspection(_plan_facts(rows.source.inputs[0]) | counts, sample)


def glimpse(source: Any, **options: Any) -> Inspection | None:
    """Describe a file that `inspect` refused: its format, columns and first rows.

    `options` are the keywords that were given to `inspect`. Returns None if the file cannot even
    be opened.
    """
    reading = Reading(
        sheet=options.get("sheet"),
        layer=options.get("layer"),
        table=options.get("table"),
        query=options.get("query"),
        encoding=options.get("encoding"),
    )
    try:
        table = open_table(source, reading)
    except GeoconfError:
        return None
    plan = ReadPlan.of_container(table)
    facts = _container_facts(plan) | {"columns": list(plan.columns), "crs": dict(plan.geometries)}
    shown = plan.columns[:MOST_COLUMNS]
    first_rows = table.first.head(SAMPLE_ROWS).select(INPUT + name for name in shown).rows()
    return Inspection(facts, [dict(zip(shown, row, strict=True)) for row in first_rows])


def _container_facts(plan: ReadPlan) -> dict[str, Any]:
    return {"file": plan.name, "format": plan.form, "layers": list(plan.layers)}


def _plan_facts(plan: ReadPlan) -> dict[str, Any]:
    systems = {name: crs or "none stated" for name, crs in plan.geometries.items()}
    return _container_facts(plan) | {
        "geocoder": plan.dialect.name,
        "crs": systems or "EPSG:4326, or as below",
        "columns": list(plan.columns),
        "resolved": plan.pin_source,
        "true": plan.truth_source,
        "roles": dict(plan.roles),
    }


def _read_through(rows: Rows) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Read every row, and return the counts by outcome and locale, and the first few rows."""
    outcomes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    locales: Counter[str] = Counter()
    n_labelled = 0
    sample: list[dict[str, Any]] = []
    review = Review()
    spellings = rows.spellings()
    for batch, found in rows.batches():
        review += found
        spellings = spellings.with_commonest(batch["locale"])
        shown = batch.select(SHOWN).with_columns(spellings.unify(batch["locale"], UNKNOWN))
        sample += shown.head(SAMPLE_ROWS - len(sample)).to_dicts()
        n_labelled += shown[TRUE.lat].count()
        outcomes.update(_counts(shown["outcome"]))
        reasons.update(_counts(shown.filter(is_abstained)["reason"]))
        locales.update(_counts(shown["locale"]))
    counts = {
        "rows": f"{counted(outcomes.total())}, {n_labelled:,} with a true point",
        "outcomes": dict(outcomes),
        "abstentions": dict(reasons),
        "locales": dict(locales.most_common(MOST_LOCALES)),
        "notices": [str(notice) for notice in rows.notices_from(review)],
    }
    return counts, sample


def _counts(values: pl.Series) -> dict[str, int]:
    return dict(values.value_counts(sort=True).iter_rows())
