"""The finding that a locale's pins are all off the same way, as a wrong datum makes them.

Each error is a vector of metres east and north, from the true point to the pin. Rows that share a pin
share its error, so they count once. Rayleigh's test says whether the vectors favour a direction, and
their spatial median is the shift. tests/findings/test_shifts.py simulates it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.findings.finding import Finding, Kind
from geoconf.geodesy.extent import box_around
from geoconf.geodesy.offsets import compass_point, directions
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.notice import Locale, Notice, Words
from geoconf.stats.paired import WeightedErrors
from geoconf.stats.vectors import lengths, rayleigh_p_value, spatial_median
from geoconf.units import distance_text, level_text

# The chance that an audit with no shift reports one, over all its locales.
FALSE_ALARM = 0.005
# Rounding coordinates to five decimals can move them this far.
LEAST_SHIFT_M = 1.0
# Taking the shift away must leave under this share of the median error.
ERROR_LEFT = 0.75


@dataclass(frozen=True, eq=False)
class Shift:
    """The metres east and north by which pins are off, and the rows' errors with and without it."""

    vector: Floats
    before: WeightedErrors
    after: WeightedErrors

    @property
    def text(self) -> str:
        """Like "11.5 m north-west"."""
        return f"{distance_text(float(lengths(self.vector)))} {compass_point(*self.vector)}"


def shift_of(rows: pl.DataFrame, alpha: float) -> Shift | None:
    """Return the rows' common shift, if it is significant at `alpha` and large enough to mend.

    Each row has a true point, a pin, `error_m` and `weight`.
    """
    degrees = [axis.to_numpy() for axis in rows.select(*TRUE, *RESOLVED)]
    errors = rows["error_m"].to_numpy()
    east, north = directions(*degrees)
    rows = rows.with_columns(east=east * errors, north=north * errors)
    distinct = rows.filter(pl.struct(*TRUE).hash().is_first_distinct())
    pins = distinct.group_by(*RESOLVED, maintain_order=True).agg(pl.median("east", "north"))
    vectors = pins.select("east", "north").to_numpy()
    if rayleigh_p_value(vectors) >= alpha:
        return None
    vector = spatial_median(vectors)
    weights = rows["weight"].to_numpy()
    before = WeightedErrors.of(errors, weights)
    after = WeightedErrors.of(lengths(rows.select("east", "north").to_numpy() - vector), weights)
    if lengths(vector) > LEAST_SHIFT_M and after.median() < ERROR_LEFT * before.median():
        return Shift(vector, before, after)
    return None


def find(rows: pl.DataFrame, error_origin: PointColumns, level: Fraction) -> Iterator[Finding]:
    """Search each locale's labelled rows. `error_origin` is the point from which errors were measured."""
    labelled = rows.select(
        pl.col("locale", "error_m", "weight", *TRUE),
        *(pl.col(origin).alias(pin) for origin, pin in zip(error_origin, RESOLVED, strict=True)),
    ).drop_nulls("error_m")
    locales = labelled.partition_by("locale")
    alpha = FALSE_ALARM / max(1, len(locales))
    weight = pl.when(pl.count("weight") > 0).then(pl.col("weight").fill_null(0)).otherwise(1.0)
    for local in locales:
        # With fewer rows, the test cannot be significant.
        if len(local) <= -np.log(alpha):
            continue
        if shift := shift_of(local.with_columns(weight=weight), alpha):
            yield _finding(shift, local, level)


def _finding(shift: Shift, local: pl.DataFrame, level: Fraction) -> Finding:
    locale = local["locale"][0]
    lat, lon = (local[axis].to_numpy() for axis in RESOLVED)
    midmost = np.argsort(lon)[len(lon) // 2]
    notice = Notice(
        "shift",
        "{locale}: the pins lie about {shift} of their true points. Without that shift, the median "
        "error would fall from {before} to {after}, and the {level} radius would be near {radius} "
        "(an estimate, with no guarantee).",
        locale=Locale(locale),
        shift=Words(shift.text),
        before=Words(distance_text(shift.before.median())),
        after=Words(distance_text(shift.after.median())),
        level=Words(level_text(level)),
        radius=Words(distance_text(shift.after.quantile(float(level)))),
    )
    return Finding(
        kind=Kind.SHIFT,
        locale=locale,
        notice=notice,
        n_rows=len(local),
        n_total=len(local),
        lat=float(lat[midmost]),
        lon=float(lon[midmost]),
        box=box_around(lat, lon, trim=0.02),
    )
