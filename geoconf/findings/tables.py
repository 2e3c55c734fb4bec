"""Findings as tables and layers."""

from collections.abc import Callable, Sequence

import polars as pl

from geoconf.findings import Findings, unmatched_towns
from geoconf.findings.finding import Finding
from geoconf.model.layer import Layer, late_layer, point_at

FIELDS = {
    "kind": pl.String,
    "locale": pl.String,
    "column": pl.String,
    "value": pl.String,
    "n_rows": pl.Int64,
    "n_total": pl.Int64,
    "rate": pl.Float64,
    "rate_elsewhere": pl.Float64,
    "rows_needed": pl.Int64,
    "sentence": pl.String,
    "advice": pl.String,
    "finding_id": pl.Int64,
    "place_id": pl.String,
    "place": pl.String,
    "finding_lat": pl.Float64,
    "finding_lon": pl.Float64,
}


def table_of(found: Sequence[Finding]) -> pl.DataFrame:
    """What findings.csv holds."""
    columns = {}
    for name in FIELDS:
        attribute = name.removeprefix("finding_")
        columns[name] = [getattr(finding, attribute) for finding in found]
    columns["advice"] = [str(advice) for advice in columns["advice"]]
    return pl.DataFrame(columns, FIELDS)


def layers_of(search: Callable[[], Findings]) -> list[Layer]:
    """The layers of better centroids, findings, their rows and unmatched towns.

    The search does not run until one of them is read.
    """
    return [
        late_layer(
            "suggested_centroids", lambda: search().suggested_centroids, point_at("suggested")
        ),
        late_layer("findings", lambda: table_of(search().found), point_at("finding")),
        late_layer("finding_rows", lambda: _rows_of(search().found)),
        late_layer("unmatched_towns", lambda: _towns_of(search().found), point_at("town")),
    ]


def _rows_of(found: Sequence[Finding]) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={"finding_id": pl.Int64, "row_no": pl.Int64})]
    for finding in found:
        if len(finding.row_numbers):
            rows = finding.row_numbers.to_frame("row_no")
            parts.append(rows.select(_id_of(finding), "row_no"))
    return pl.concat(parts, rechunk=True)


def _towns_of(found: Sequence[Finding]) -> pl.DataFrame:
    """A town that two findings share is listed under the one that holds more of its rows."""
    schema = {"finding_id": pl.Int64, "locale": pl.String, **unmatched_towns.FIELDS}
    parts = [pl.DataFrame(schema=schema)]
    for finding in found:
        if finding.towns is not None:
            locale = pl.lit(finding.locale).alias("locale")
            parts.append(finding.towns.select(_id_of(finding), locale, *unmatched_towns.FIELDS))
    towns = pl.concat(parts).sort("n_rows", descending=True, maintain_order=True)
    return towns.unique(["locale", "town"], keep="first", maintain_order=True)


def _id_of(finding: Finding) -> pl.Expr:
    return pl.lit(finding.id, pl.Int64).alias("finding_id")
