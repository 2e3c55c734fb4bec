"""How an input is read, in full."""

from collections import Counter
from collections.abc import Mapping
from threading import Event
from typing import Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.model.fields import RESOLVED, TRUE, UNKNOWN
from geoconf.model.schema import is_abstained
from geoconf.options import Reading
from geoconf.reading.inspection import Inspection
from geoconf.reading.read import InputFacts, Review, Rows, preview, read
from geoconf.units import counted

SHOWN = ("row_no", "id", "locale", "outcome", "reason", *TRUE, *RESOLVED)
SAMPLE_ROWS = 5
MOST_COLUMNS = 12
MOST_LOCALES = 30


def inspect(
    source: Any,
    *,
    gazetteer: Any = None,
    truth: Any = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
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
    gazetteer, truth, columns, sheet, layer, crs, encoding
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
            crs=crs,
            encoding=encoding,
        )
        counts, sample = _read_through(rows)
    return Inspection(_layout(rows.source.inputs[0]) | counts, sample)


def glimpse(source: Any, **options: Any) -> Inspection | None:
    """What can be said of a file whose columns could not be given roles. `options` are those given to `inspect`."""
    reading = Reading(
        sheet=options.get("sheet"),
        layer=options.get("layer"),
        encoding=options.get("encoding"),
    )
    try:
        table = preview(source, reading, SAMPLE_ROWS)
    except GeoconfError:
        return None
    facts = {
        "file": table.name,
        "format": table.form,
        "layers": table.layers,
        "columns": table.columns,
        "crs": table.geometries,
    }
    shown = table.columns[:MOST_COLUMNS]
    sample = [dict(zip(shown, row, strict=False)) for row in table.first_rows]
    return Inspection(facts, sample)


def _layout(table: InputFacts) -> dict[str, Any]:
    systems = {name: crs or "none stated" for name, crs in table.geometries.items()}
    return {
        "file": table.name,
        "format": table.form,
        "layers": table.layers,
        "geocoder": table.geocoder,
        "crs": systems or "EPSG:4326, or as below",
        "columns": table.columns,
        "resolved": table.resolved,
        "true": table.true,
        "roles": table.roles,
    }


def _read_through(rows: Rows) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Counts over all the rows, and the first few of them."""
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
        "notices": rows.notices_from(review),
    }
    return counts, sample


def _counts(values: pl.Series) -> dict[str, int]:
    return dict(values.value_counts(sort=True).iter_rows())
