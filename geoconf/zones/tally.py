"""Counts of rows by zone and by class, and the check of new labelled rows against the trust."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Ints
from geoconf.geodesy.polygons import Polygons
from geoconf.model.notice import Count, Listed, Locale, Message, Notice, Words
from geoconf.model.observations import has_radius, is_placed
from geoconf.units import level_text, share_text
from geoconf.zones.atlas import zone_names
from geoconf.zones.trust import CLASS_KEY, KIND, SUMS, effective_counts, label_sums

PIN_KEY = ["locale", "zone_no"]
# The chance of a contradiction, at most, while trusted pins keep within the limit.
FALSE_ALARM = 0.01
MOST_NAMED = 20


@dataclass(frozen=True)
class ZoneTally:
    """Counts of placed rows that add up across batches and machines."""

    # `n_rows` and `n_trusted` by class, before any locale is doubted. Rows without a radius have no `from_m`.
    classes: pl.DataFrame
    # `n_pins` and `n_trusted` by locale and zone, likewise.
    pins: pl.DataFrame
    # `SUMS` by kind of pin, of the labelled rows that would be trusted if they had no label.
    checked: pl.DataFrame
    # By `zone_no`, the rows that list it.
    n_possible: Ints
    # Rows with a radius, whose region touches too many zones to list.
    n_too_wide: int

    @classmethod
    def of(cls, rows: pl.DataFrame, layer: Polygons | None) -> Self | None:
        """Count one batch of rows from `with_zones`. Returns None if the run has no zones."""
        if layer is None:
            return None
        placed = rows.lazy().filter(is_placed)
        n_rows = pl.len().cast(pl.Int64)
        n_trusted = pl.sum("is_trusted").cast(pl.Int64)
        checked = placed.filter("is_vouched").drop_nulls("is_wrong_zone")
        listed_zones = rows["touched"].explode().drop_nulls().to_numpy()
        is_too_wide = has_radius & pl.col("touched").is_null()
        return cls(
            placed.group_by(CLASS_KEY).agg(n_rows=n_rows, n_trusted=n_trusted).collect(),
            placed.group_by(PIN_KEY).agg(n_pins=n_rows, n_trusted=n_trusted).collect(),
            label_sums(checked, KIND),
            np.bincount(listed_zones, minlength=len(zone_names(layer))),
            rows.select(is_too_wide.sum()).item(),
        )

    def __add__(self, other: "ZoneTally") -> "ZoneTally":
        return ZoneTally(
            pl.concat([self.classes, other.classes]).group_by(CLASS_KEY).sum(),
            pl.concat([self.pins, other.pins]).group_by(PIN_KEY).sum(),
            pl.concat([self.checked, other.checked]).group_by(KIND).sum(),
            self.n_possible + other.n_possible,
            self.n_too_wide + other.n_too_wide,
        )

    def by_zone(self, layer: Polygons, doubted: Collection[str]) -> pl.DataFrame:
        """The content of zones.csv, with no trust left in the `doubted` locales."""
        is_believed = ~pl.col("locale").is_in(list(doubted))
        trusted = pl.col("n_trusted").filter(is_believed).sum()
        pins = self.pins.group_by("zone_no").agg(pl.sum("n_pins"), trusted)
        n_unbounded = int(self.classes.filter(pl.col("from_m").is_null())["n_rows"].sum())
        zones = zone_names(layer).to_frame().with_row_index("zone_no")
        return zones.join(pins, "zone_no", "left", maintain_order="left").select(
            "zone",
            pl.col("n_pins", "n_trusted").fill_null(0),
            n_possible=self.n_possible,
            n_unlisted=pl.lit(n_unbounded + self.n_too_wide, pl.Int64),
        )


def contradiction(tally: ZoneTally | None, limit: float) -> tuple[list[str], list[Message]]:
    """Return the locales whose trusted pins are in the wrong zone too often, and a failure that names them.

    One-sided binomial tests of each kind of pin and of each whole locale, with Bonferroni's correction.
    """
    if tally is None:
        return [], []
    kinds = tally.checked.sort(KIND).select("locale", *SUMS)
    tests = pl.concat([kinds.group_by("locale").sum(), kinds])
    n_wrong, size = effective_counts(tests.select(SUMS).to_numpy())
    p_values = special.betainc(n_wrong, size - n_wrong + 1, limit)
    is_over = (n_wrong > 0) & (p_values * len(tests) < FALSE_ALARM)
    failed = tests.filter(is_over).unique("locale", keep="first").sort("locale")
    if failed.is_empty():
        return [], []
    locales = [
        Notice(
            "wrong_zone_share",
            "{locale} ({share} of {n})",
            locale=Locale(locale),
            share=Words(share_text(weight_wrong / weight)),
            n=Count(n_labelled),
        )
        for locale, n_labelled, weight, weight_wrong in failed.iter_rows()
    ]
    failure = Notice(
        "zone_trust_contradicted",
        "More than {limit} of the pins that the audit would trust are in the wrong zone in "
        "{locales}, so all rows there are doubtful. "
        "These rows, or the geocoder, differ from the calibration's. Audit again.",
        limit=Words(level_text(limit)),
        locales=Listed(locales, MOST_NAMED),
    )
    return failed["locale"].to_list(), [failure]
