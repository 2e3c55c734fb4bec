"""Whether the rows' zones agree with each other, with zones.csv and with the calibration's classes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.zones.trust import Trust
from geoconf.export.formats.spreadsheet import unguarded
from geoconf.jobs.verify.faults import named
from geoconf.jobs.verify.features import Types
from geoconf.jobs.verify.files import LayerFiles
from geoconf.table import zone_lists
from geoconf.table.fields import ZoneStatus

PLACED: Types = {
    "row_no": pl.Int64,
    "locale": pl.String,
    "group_name": pl.String,
    "radius_m": pl.Float64,
    "zone": pl.String,
    "zone_status": pl.String,
    "possible_zones": pl.String,
    "edge_m": pl.Float64,
}
# The layers have no field for the tier, which is the rest of a class's side.
SIDE = ["locale", "group_name", "in_zone"]
Lists = dict[str, list[str | None]]
COUNTS: Types = dict.fromkeys(["n_pins", "n_trusted", "n_possible", "n_unlisted"], pl.Int64)

is_trusted = pl.col("zone_status").eq_missing(ZoneStatus.TRUSTED.value)
is_unlisted = pl.col("possible_zones").is_in([zone_lists.UNBOUNDED, zone_lists.TOO_MANY])


def find(files: LayerFiles, summary: dict[str, Any], fitted: Fitted) -> Iterator[str]:
    """A clause for each kind of fault. `summary` is the content of summary.json."""
    if fitted.zone_trust is None:
        return
    placed = files.table("placed", PLACED)
    placed = placed.with_columns(pl.col("possible_zones").fill_null(""))
    lists = _lists(placed)
    faults = {
        "rows whose zone_status is not that of their class": _misjudged(
            placed, fitted.zone_trust, _doubted_locales(summary)
        ),
        "rows whose possible_zones leave out their pin's zone": _pinless(placed, lists),
        "zones that zones.csv counts wrongly": _miscounted(files, placed, lists),
    }
    for fault, names in faults.items():
        yield from named(fault, names)


def _doubted_locales(summary: dict[str, Any]) -> list[str]:
    classes = summary["zones"]["classes"]
    doubted = [line["locale"] for line in classes if line["cause"] == "withdrawn"]
    return [*summary["withdrawn"], *doubted]


def _lists(placed: pl.DataFrame) -> Lists:
    """The items of each distinct list."""
    texts = placed.filter(~is_unlisted)["possible_zones"].unique()
    return {text: zone_lists.names_in(text) for text in texts}


def _misjudged(placed: pl.DataFrame, trust: Trust, doubted: list[str]) -> pl.Series:
    believed = trust.classes.filter("trusted", ~pl.col("locale").is_in(doubted))
    nearest = believed.group_by(SIDE).agg(pl.min("from_m"))
    rows = placed.with_columns(in_zone=pl.col("zone").is_not_null()).join(nearest, SIDE, "left")
    # A layer without any edge leaves pins infinitely far from one, which GeoJSON writes as null.
    is_far = pl.col("edge_m").fill_null(float("inf")) >= pl.col("from_m")
    due = (
        pl.when(is_far, pl.col("radius_m").is_not_null())
        .then(pl.lit(ZoneStatus.TRUSTED.value))
        .otherwise(pl.lit(ZoneStatus.DOUBTFUL.value))
    )
    if trust.is_tiered:
        # Its own tier may be what makes a row doubtful. zones.csv still counts the trusted ones.
        rows = rows.filter(pl.col("zone_status").ne_missing(ZoneStatus.DOUBTFUL.value))
    return rows.filter(pl.col("zone_status").ne_missing(due))["row_no"]


def _pinless(placed: pl.DataFrame, lists: Lists) -> pl.Series:
    rows = placed.filter(~is_unlisted)
    kinds = rows.group_by("zone", "possible_zones").agg("row_no")
    is_missing = [zone not in lists[text] for zone, text in kinds.drop("row_no").iter_rows()]
    return kinds.filter(pl.Series(is_missing, dtype=pl.Boolean))["row_no"].explode()


def _miscounted(files: LayerFiles, placed: pl.DataFrame, lists: Lists) -> pl.Series:
    stated = pl.read_csv(files.folder / "zones.csv", glob=False, infer_schema=False)
    stated = stated.with_columns(zone=unguarded(pl.col("zone"))).cast(pl.Schema(COUNTS))

    possible: Counter[str | None] = Counter()
    for text, n_rows in placed["possible_zones"].value_counts().iter_rows():
        possible.update(dict.fromkeys(lists.get(text, []), n_rows))
    by_list = pl.DataFrame(
        list(possible.items()), {"zone": pl.String, "n_possible": pl.Int64}, orient="row"
    )
    by_pin = placed.group_by("zone").agg(n_pins=pl.len(), n_trusted=is_trusted.sum())
    found = pl.concat([stated.select("zone"), by_pin, by_list], how="diagonal_relaxed")
    found = found.group_by("zone").sum()
    found = found.with_columns(n_unlisted=placed.select(is_unlisted.sum()).item())
    found = found.select(stated.columns).cast(pl.Schema(COUNTS))
    wrong = pl.concat([stated, found]).unique(keep="none")["zone"].unique()
    return wrong.fill_null(zone_lists.OUTSIDE)
