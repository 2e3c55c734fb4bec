"""The zone fields of each row: `zone`, `zone_status`, `possible_zones` and `edge_m`."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import BLANK, RESOLVED, ZONE_FIELDS, ZoneStatus
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Listed, Message, Notice, Words
from geoconf.model.observations import has_radius, is_placed
from geoconf.model.spelling import keys_of
from geoconf.zones import possible_zones
from geoconf.zones.atlas import Atlas
from geoconf.zones.trust import Trust

# Columns of `with_zones` that only `ZoneTally` reads.
WORKING_COLUMNS = (
    "home",
    "zone_tier",
    "zone_no",
    "in_zone",
    "from_m",
    "is_vouched",
    "is_trusted",
    "is_wrong_zone",
    "touched",
)
CENTER_KEY = ["center_id", *RESOLVED]
# The tier of every row where trust does not go by tier.
UNTIERED = ""
# The tier of new rows that lack the audit's column. No label has it, as tiers are in lower case.
NOT_GIVEN = "(Not given)"


def with_zones(
    located: pl.DataFrame, columns: InputColumns, atlas: Atlas, trust: Trust
) -> pl.DataFrame:
    """Adds the zone fields and `WORKING_COLUMNS` to rows from `Atlas.located` that have a radius and `center_id`."""
    rows = with_tiers(located, columns, _is_tiered(trust)).hstack(_touched(located, atlas))
    # A region that was cut to a boundary can stop at an edge right beside its pin, so the radius must be clear too.
    is_clear = (pl.col("touched").list.len() == 1) & (pl.col("edge_m") > pl.col("radius_m"))
    is_trusted = pl.col("is_vouched") & ~pl.col("is_wrong_zone").fill_null(False)
    status = (
        pl.when(is_trusted)
        .then(pl.lit(ZoneStatus.TRUSTED.value))
        .when(is_placed)
        .then(pl.lit(ZoneStatus.DOUBTFUL.value))
    )
    possible = (
        pl.when(has_radius)
        .then(pl.col("possible_zones").fill_null(possible_zones.TOO_MANY))
        .when(is_placed)
        .then(pl.lit(possible_zones.UNBOUNDED))
    )
    return trust.classed(rows, is_clear).with_columns(
        zone=atlas.names.gather(rows["zone_no"]),
        zone_status=status,
        possible_zones=possible,
        is_trusted=is_trusted,
    )


def doubting(locales: Collection[str]) -> pl.Expr:
    """Return an expression for `zone_status` that makes every placed row of these locales doubtful."""
    is_doubted = is_placed & pl.col("locale").is_in(list(locales))
    doubtful = pl.lit(ZoneStatus.DOUBTFUL.value)
    return pl.when(is_doubted).then(doubtful).otherwise("zone_status").alias("zone_status")


def needs_tiers(columns: InputColumns, by: Collection[str]) -> bool:
    """Whether an audit's rows have a tier that the groups of `by` do not tell apart already."""
    grouped = {column for name in by for column in columns.find(name, "--by")}
    return not grouped.issuperset(columns.roles.get("tier", []))


def with_tiers(rows: pl.DataFrame, columns: InputColumns, is_tiered: bool) -> pl.DataFrame:
    """Adds `zone_tier`, so that a poor tier cannot hide among good ones that share its radius."""
    if not is_tiered:
        return rows.with_columns(zone_tier=pl.lit(UNTIERED))
    if "tier" not in columns.roles:
        return rows.with_columns(zone_tier=pl.lit(NOT_GIVEN))
    cells = pl.coalesce(columns.expression(name, "tier") for name in columns.roles["tier"])
    keys = keys_of(as_text(rows.select(cells).to_series()))
    return rows.with_columns(zone_tier=keys.replace(UNTIERED, None).fill_null(BLANK))


def beside_zones(columns: InputColumns, trust: Trust | None) -> InputColumns:
    """The input's columns, with any that a zone field would hide renamed."""
    if trust is None:
        return columns
    return replace(columns, also_reserved=frozenset(ZONE_FIELDS))


def column_notices(columns: InputColumns, trust: Trust | None) -> list[Message]:
    """Return notes on the columns that `beside_zones` renames, and on a missing tier column."""
    notices: list[Message] = []
    before = columns.output_names
    after = beside_zones(columns, trust).output_names
    renamed = [Words(f"{name} is {after[name]}") for name in before if before[name] != after[name]]
    if renamed:
        notices.append(
            Notice(
                "renamed_for_zones",
                "Input columns were renamed to make way for the zone fields: {columns}.",
                columns=Listed(renamed),
            )
        )
    if trust and _is_tiered(trust) and "tier" not in columns.roles:
        notices.append(
            Notice(
                "zones_need_tier",
                "Trust in zones was measured for each of the geocoder's tiers, and these rows have no "
                "tier, so all are doubtful. Add that column, or name it with --column tier=NAME.",
            )
        )
    return notices


def _is_tiered(trust: Trust) -> bool:
    return (trust.counts["zone_tier"] != UNTIERED).any()


def _touched(rows: pl.DataFrame, atlas: Atlas) -> pl.DataFrame:
    """Each row's zones, as numbers and as text. They are found once for each centre."""
    region = atlas.region
    defining = [*CENTER_KEY, "home", *region.fields, *region.shape_columns]
    radii = ["radius_m", *region.radius_fields, *region.radius_columns]
    circles = rows.select(*defining, *radii).filter(has_radius).unique(CENTER_KEY)
    # Neighbours then meet the same polygons one after another.
    circles = circles.sort("home")
    touched = atlas.touched(circles)
    texts = possible_zones.texts_of(touched, atlas.names)
    found = circles.select(*CENTER_KEY, touched=touched, possible_zones=texts)
    by_row = rows.select(CENTER_KEY).join(found, CENTER_KEY, "left", maintain_order="left")
    return by_row.drop(CENTER_KEY)
