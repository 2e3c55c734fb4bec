"""The zone fields of judged rows, and the counts over them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import Ints
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.zones import tiers
from geoconf.calibration.zones.atlas import Atlas, zone_names
from geoconf.calibration.zones.trust import CLASS_KEY, Trust, is_zone_evidence, n_pairs
from geoconf.geodesy.polygons import Polygons
from geoconf.layers import centers
from geoconf.table import zone_lists
from geoconf.table.fields import ZONE_FIELDS, ZoneStatus
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import has_radius, is_placed

# Columns of `with_zones` that only `ZoneTally` reads.
WORKING_COLUMNS = (
    "home",
    "zone_tier",
    "zone_no",
    "in_zone",
    "from_m",
    "is_trusted",
    "is_wrong_zone",
    "touched",
)
PIN_KEY = ["locale", "zone_no"]


def atlas_of(fitted: Fitted) -> Atlas | None:
    """The index of the run's zones, if it has any."""
    if fitted.overlays.zones is None:
        return None
    return Atlas(fitted.overlays.zones, fitted.region)


def measure_zones(
    fitted: Fitted, rows: pl.DataFrame, columns: InputColumns
) -> tuple[Fitted, pl.DataFrame]:
    """For an audit: the radii with the trust that these rows earn, and the rows with their zones."""
    if fitted.overlays.zones is None:
        return fitted, rows
    progress.report("Finding zones")
    atlas = Atlas(fitted.overlays.zones, fitted.region)
    located = atlas.located(rows)
    tiered = tiers.with_tiers(located, columns, tiers.needs_tiers(columns, fitted.method))
    trust = Trust.measure(tiered.filter(~is_mixed(fitted)), float(fitted.overlays.zone_error))
    fitted = replace(fitted, zone_trust=trust)
    return fitted, with_zones(located, columns, fitted, atlas)


def is_mixed(fitted: Fitted) -> pl.Expr:
    """Whether a row is in a pool of groups, which earns no trust: one member could hide among the others."""
    return fitted.grouping.is_pool() & fitted.method.grouped


def with_zones(
    located: pl.DataFrame, columns: InputColumns, fitted: Fitted, atlas: Atlas
) -> pl.DataFrame:
    """Adds `zone`, `zone_status`, `possible_zones` and `WORKING_COLUMNS` to rows that the atlas has located."""
    trust = fitted.zone_trust
    assert trust is not None, "a calibration with zones has their classes"
    rows = trust.classed(tiers.with_tiers(located, columns, trust.is_tiered))
    status = (
        pl.when("is_trusted")
        .then(pl.lit(ZoneStatus.TRUSTED.value))
        .when(is_placed)
        .then(pl.lit(ZoneStatus.DOUBTFUL.value))
    )
    possible = (
        pl.when(has_radius)
        .then(pl.col("possible_zones").fill_null(zone_lists.TOO_MANY))
        .when(is_placed)
        .then(pl.lit(zone_lists.UNBOUNDED))
    )
    return rows.hstack(_touched(rows, fitted, atlas)).with_columns(
        zone=atlas.names.gather(rows["zone_no"]),
        zone_status=status,
        possible_zones=possible,
    )


def beside_zones(columns: InputColumns, fitted: Fitted) -> InputColumns:
    """The input's columns, with any that a zone field would hide renamed."""
    if fitted.zone_trust is None:
        return columns
    return replace(columns, also_reserved=frozenset(ZONE_FIELDS))


def renaming_notices(columns: InputColumns, fitted: Fitted) -> list[str]:
    """Which columns `beside_zones` renames."""
    before = columns.output_names
    after = beside_zones(columns, fitted).output_names
    renamed = [f"{name} is {after[name]}" for name in before if before[name] != after[name]]
    if not renamed:
        return []
    return [f"Input columns were renamed to make way for the zone fields: {', '.join(renamed)}."]


def tier_notices(columns: InputColumns, fitted: Fitted) -> list[str]:
    """Why new rows without the audit's tier are all doubtful."""
    if tiers.ROLE in columns.roles or not (fitted.zone_trust and fitted.zone_trust.is_tiered):
        return []
    return [
        "Trust in zones was measured for each of the geocoder's tiers, and these rows have no tier, so all are "
        "doubtful. Add that column, or name it with --column tier=NAME."
    ]


def doubting(locales: Collection[str]) -> pl.Expr:
    """`zone_status`, with no trust left in these locales."""
    is_doubted = is_placed & pl.col("locale").is_in(list(locales))
    doubtful = pl.lit(ZoneStatus.DOUBTFUL.value)
    return pl.when(is_doubted).then(doubtful).otherwise("zone_status").alias("zone_status")


def _touched(rows: pl.DataFrame, fitted: Fitted, atlas: Atlas) -> pl.DataFrame:
    """Each row's zones, as numbers and as text. They are found once for each centre."""
    region = fitted.region
    keyed = centers.with_center_ids(rows, fitted)
    defining = [*centers.KEY, "home", *region.fields, *region.shape_columns]
    radii = ["radius_m", *region.radius_fields, *region.radius_columns]
    circles = keyed.select(*defining, *radii).filter(has_radius).unique(centers.KEY)
    # Neighbours then meet the same polygons one after another.
    circles = circles.sort("home")
    touched = atlas.touched(circles)
    texts = zone_lists.texts_of(touched, atlas.names)
    found = circles.select(*centers.KEY, touched=touched, possible_zones=texts)
    by_row = keyed.select(centers.KEY).join(found, centers.KEY, "left", maintain_order="left")
    return by_row.drop(centers.KEY)


@dataclass(frozen=True)
class ZoneTally:
    """Counts of placed rows that add up across batches and machines."""

    # `n_rows`, `n_checked` and `n_checked_wrong` by class. Rows without a radius have no `from_m`.
    classes: pl.DataFrame
    # `n_pins` and `n_trusted` by locale and zone, before any locale is doubted.
    pins: pl.DataFrame
    # By `zone_no`, the rows that list it.
    n_possible: Ints
    # Rows with a radius, whose region touches too many zones to list.
    n_too_wide: int

    @classmethod
    def of(cls, rows: pl.DataFrame, layer: Polygons | None) -> Self | None:
        """The counts of one batch from `with_zones`, if the run has zones."""
        if layer is None:
            return None
        placed = rows.lazy().filter(is_placed)
        is_checked = is_zone_evidence()
        classes = placed.group_by(CLASS_KEY).agg(
            n_rows=pl.len(),
            n_checked=n_pairs(is_checked),
            n_checked_wrong=n_pairs(is_checked & pl.col("is_wrong_zone")),
        )
        pins = placed.group_by(PIN_KEY).agg(n_pins=pl.len(), n_trusted=pl.sum("is_trusted"))
        listed = rows["touched"].explode().drop_nulls().to_numpy()
        is_too_wide = has_radius & pl.col("touched").is_null()
        as_counts = pl.col("^n_.*$").cast(pl.Int64)
        return cls(
            classes.with_columns(as_counts).collect(),
            pins.with_columns(as_counts).collect(),
            np.bincount(listed, minlength=len(zone_names(layer))),
            rows.select(is_too_wide.sum()).item(),
        )

    def __add__(self, other: "ZoneTally") -> "ZoneTally":
        return ZoneTally(
            pl.concat([self.classes, other.classes]).group_by(CLASS_KEY).sum(),
            pl.concat([self.pins, other.pins]).group_by(PIN_KEY).sum(),
            self.n_possible + other.n_possible,
            self.n_too_wide + other.n_too_wide,
        )

    @property
    def n_unbounded(self) -> int:
        """Placed rows without a radius."""
        return int(self.classes.filter(pl.col("from_m").is_null())["n_rows"].sum())

    def by_zone(self, layer: Polygons, doubted: Collection[str]) -> pl.DataFrame:
        """The content of zones.csv."""
        is_believed = ~pl.col("locale").is_in(list(doubted))
        trusted = pl.col("n_trusted").filter(is_believed).sum()
        pins = self.pins.group_by("zone_no").agg(pl.sum("n_pins"), trusted)
        zones = zone_names(layer).to_frame().with_row_index("zone_no")
        return zones.join(pins, "zone_no", "left", maintain_order="left").select(
            "zone",
            pl.col("n_pins", "n_trusted").fill_null(0),
            n_possible=self.n_possible,
            n_unlisted=pl.lit(self.n_unbounded + self.n_too_wide, pl.Int64),
        )
