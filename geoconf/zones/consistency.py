"""The zone checks of `verify`: the rows' zone fields must agree with zones.csv and summary.json."""

from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.model.fields import ZoneStatus
from geoconf.model.observations import has_radius
from geoconf.writing.formats.spreadsheet import unguarded
from geoconf.zones import possible_zones
from geoconf.zones.trust import CLASS_TYPES, IF_CLEAR

# The fields of `placed` that the checks read.
PLACED: dict[str, Any] = {
    "row_no": pl.Int64,
    "locale": pl.String,
    "group_name": pl.String,
    "radius_m": pl.Float64,
    "zone": pl.String,
    "zone_status": pl.String,
    "possible_zones": pl.String,
    "edge_m": pl.Float64,
}
# The layers have no field for the tier, which is the rest of a kind of pin.
SIDE = ["locale", "group_name", "in_zone"]
Lists = dict[str, list[str | None]]
COUNTS: dict[str, Any] = dict.fromkeys(
    ["n_pins", "n_trusted", "n_possible", "n_unlisted"], pl.Int64
)

is_trusted = pl.col("zone_status").eq_missing(ZoneStatus.TRUSTED.value)
is_unlisted = pl.col("possible_zones").is_in([possible_zones.UNBOUNDED, possible_zones.TOO_MANY])


def inconsistencies(
    placed: pl.DataFrame, classes: list[dict[str, Any]], folder: Path
) -> dict[str, pl.Series]:
    """Return the row numbers or zone names that have each kind of fault, by its description.

    `classes` are those of summary.json, and `folder` holds zones.csv.
    """
    placed = placed.with_columns(pl.col("possible_zones").fill_null(""))
    lists = _lists(placed)
    return {
        "rows whose zone_status is not that of their class": _overtrusted(placed, classes),
        "rows whose possible_zones leave out their pin's zone": _without_own_zone(placed, lists),
        "zones that zones.csv counts wrongly": _miscounted(folder, placed, lists),
    }


def _lists(placed: pl.DataFrame) -> Lists:
    """The items of each distinct list."""
    texts = placed.filter(~is_unlisted)["possible_zones"].unique()
    return {text: possible_zones.names_in(text) for text in texts}


def _overtrusted(placed: pl.DataFrame, classes: list[dict[str, Any]]) -> pl.Series:
    """Trusted rows that no class of summary.json allows. A row wrongly made doubtful shows in zones.csv."""
    types = {name: CLASS_TYPES[name] for name in [*SIDE, "from_m", "zone_status"]}
    status = pl.col("zone_status")
    nearest = (
        pl.DataFrame(classes, types)
        .group_by(SIDE)
        .agg(
            any_from=pl.col("from_m").filter(status == ZoneStatus.TRUSTED.value).min(),
            clear_from=pl.col("from_m").filter(status == IF_CLEAR).min(),
        )
    )
    rows = placed.filter(is_trusted).with_columns(in_zone=pl.col("zone").is_not_null())
    # A layer without any edge leaves pins infinitely far from one, which GeoJSON writes as null.
    edge_m = pl.col("edge_m").fill_null(float("inf"))
    is_clear = (edge_m >= pl.col("clear_from")) & (edge_m > pl.col("radius_m"))
    is_allowed = has_radius & (is_clear | (edge_m >= pl.col("any_from")))
    return rows.join(nearest, SIDE, "left").filter(~is_allowed.fill_null(False))["row_no"]


def _without_own_zone(placed: pl.DataFrame, lists: Lists) -> pl.Series:
    rows = placed.filter(~is_unlisted)
    kinds = rows.group_by("zone", "possible_zones").agg("row_no")
    is_missing = [zone not in lists[text] for zone, text in kinds.drop("row_no").iter_rows()]
    return kinds.filter(pl.Series(is_missing, dtype=pl.Boolean))["row_no"].explode()


def _miscounted(folder: Path, placed: pl.DataFrame, lists: Lists) -> pl.Series:
    stated = pl.read_csv(folder / "zones.csv", glob=False, infer_schema=False)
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
    return wrong.fill_null(possible_zones.OUTSIDE)
