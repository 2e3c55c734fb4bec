"""How an input is read, in full."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from geoconf.errors import GeoconfError
from geoconf.export.report import Cell, Line, Report
from geoconf.inputs.read import Review, Rows, preview, read
from geoconf.options import Reading
from geoconf.printable import printable
from geoconf.table.fields import RESOLVED, TRUE, UNKNOWN
from geoconf.units import counted

SHOWN = (
    "row_no",
    "id",
    "locale",
    "outcome",
    "reason",
    TRUE.lat,
    TRUE.lon,
    RESOLVED.lat,
    RESOLVED.lon,
)
SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Inspection:
    summary: dict[str, Any]

    def __str__(self) -> str:
        about = {name: value for name, value in self.summary.items() if name != "sample" and value}
        lines = [f"{name.replace('_', ' '):<13}{printable(_words(value))}" for name, value in about.items()]
        sample = self.summary["sample"]
        cells = [[Cell("" if value is None else str(value)[:40]) for value in row.values()] for row in sample]
        headers = list(sample[0]) if sample else []
        table = Report("", [], headers, [Line("", row, 0) for row in cells], "", "", frozenset(range(len(headers))))
        return "\n".join([*lines, "", table.text().strip("\n")])


def inspect(source: Any, **options: Any) -> Inspection:
    """Takes the options of `read`."""
    return Inspection(_described(read(source, **options)))


def glimpse(source: Any, **options: Any) -> Inspection | None:
    """What can be said of a file whose columns could not be given roles."""
    reading = Reading(**{name: options[name] for name in ("sheet", "layer", "encoding") if options.get(name)})
    try:
        table = preview(source, reading, SAMPLE_ROWS)
    except GeoconfError:
        return None
    sample = [dict(zip(table.columns[:12], row, strict=False)) for row in table.first_rows]
    about = {"file": table.name, "format": table.form, "layers": table.layers, "columns": table.columns}
    return Inspection(about | {"crs": table.geometries, "sample": sample})


def _described(rows: Rows) -> dict[str, Any]:
    table, review = rows.source.inputs[0], Review()
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("outcome", "reason", "locale")}
    spellings, sample, with_truth = rows.spellings(), None, 0
    for batch, found in rows.batches():
        review += found
        spellings = spellings.with_commonest(batch["locale"])
        batch = batch.with_columns(spellings.unify(batch["locale"], UNKNOWN))
        sample = batch.select(SHOWN).head(SAMPLE_ROWS) if sample is None else sample
        with_truth += batch[TRUE.lat].count()
        for name, counter in counts.items():
            values = batch[name].filter(batch["outcome"] == "abstained") if name == "reason" else batch[name]
            counter.update(dict(values.value_counts(sort=True).iter_rows()))
    return {
        "file": table.name,
        "format": table.form,
        "layers": table.layers,
        "geocoder": table.geocoder,
        "crs": {name: crs or "none stated" for name, crs in table.geometries.items()} or "EPSG:4326, or as below",
        "columns": table.columns,
        "resolved": table.resolved,
        "true": table.true,
        "roles": table.roles,
        "rows": f"{counted(counts['outcome'].total())}, {with_truth:,} with a true point",
        "outcomes": dict(counts["outcome"]),
        "abstentions": dict(counts["reason"]),
        "locales": dict(counts["locale"].most_common(30)),
        "notices": rows.notices_from(review),
        "sample": [] if sample is None else sample.to_dicts(),
    }


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{name}: {part:,}" if isinstance(part, int) else f"{name}: {part}" for name, part in value.items()
        )
    return ", ".join(value) if isinstance(value, list) else str(value)
