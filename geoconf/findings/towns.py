"""The town, not the row, as the unit of evidence: rows of one town succeed or fail together."""

from functools import cached_property

import numpy as np
import polars as pl

from geoconf.arrays import Bools
from geoconf.findings.failures import MISS, Failure
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.stats.intervals import exact_excess_p_value

POINTS = (*TRUE, *RESOLVED)
# Wide enough to hold most of a city, and narrow enough that neighbours are of one town.
TOWN_DEGREES = 0.25
NEIGHBOUR_DEGREES = 0.02
PIN_DEGREES = 1e-6
# No grid has this many columns.
GRID_COLUMNS = 10**9
# Pins stand for towns when this share of rows have theirs in common with another row.
SHARED_PINS = 0.8
# A value follows towns when neighbours share it this far beyond chance, where 1 is always.
ALIKE = 0.25
# A place's failures are its own when its average town has this much of the rate among its rows.
TYPICAL = 0.6
# A place is no wider than a city, or holds this share of the rows in the box round it.
CITY_DEGREES = 0.5
OWN_GROUND = 0.8


class Towns:
    """The rows of one locale that a failure can befall, with `POINTS` and a boolean `hit`."""

    def __init__(self, rows: pl.DataFrame, failure: Failure) -> None:
        self._rows = rows
        self._failure = failure

    def beyond_chance(self, values: pl.Series, p_to_beat: float) -> pl.Series:
        """The values whose failures still count once towns are allowed for.

        Those are values with under `p_to_beat` as the chance of so many failing towns, were values dealt to towns
        at random, and values that are mixed with others within towns, where each row is evidence.
        """
        return pl.concat(
            [self._in_many_failing_towns(values, p_to_beat), self._mixed_within_towns(values)]
        )

    def is_failing_place(self, inside: Bools) -> bool:
        """Whether these rows lie together as a place's do, and fail throughout it."""
        return self._lie_together(inside) and self._is_typical(inside)

    def _in_many_failing_towns(self, values: pl.Series, p_to_beat: float) -> pl.Series:
        rows = self._rows.select("hit", town=self._town, value=values)
        parts = rows.group_by("town", "value").agg(rate=pl.mean("hit"))
        parts = parts.with_columns(fails=pl.col("rate") > pl.mean("rate"))
        tally = parts.group_by("value").agg(pl.sum("fails"), towns=pl.len())
        failing = tally["fails"].cast(pl.Int64).to_numpy()
        towns = tally["towns"].cast(pl.Int64).to_numpy()
        p = exact_excess_p_value(failing, towns, int(failing.sum()), int(towns.sum()))
        return tally["value"].filter(p < p_to_beat)

    def _mixed_within_towns(self, values: pl.Series) -> pl.Series:
        mixed = _mixed_values(values, self._neighbourhood)
        if self._pins_are_towns and len(mixed):
            at_one_pin = _mixed_values(values, self._town)
            mixed = mixed.join(at_one_pin, "value", "semi", nulls_equal=True)
        return mixed["value"]

    def _lie_together(self, inside: Bools) -> bool:
        in_box = np.ones(len(inside), bool)
        widths = []
        for axis in self._rows.select(_position(self._failure.point)):
            degrees = axis.to_numpy()
            known = degrees[inside & np.isfinite(degrees)]
            # Without positions, only the column's name can tell.
            if len(known) == 0:
                return True
            low, high = np.quantile(known, [0.05, 0.95], method="nearest")
            in_box &= (degrees >= low) & (degrees <= high)
            widths.append(high - low)
        if max(widths) <= CITY_DEGREES:
            return True
        return bool(inside[in_box].sum() >= OWN_GROUND * in_box.sum())

    def _is_typical(self, inside: Bools) -> bool:
        """Whether a place's failures are those of its towns at large, and not of one large town among sound ones."""
        rows = self._rows.select("hit", town=self._town).filter(inside)
        towns = rows.group_by("town").agg(rate=pl.mean("hit"))
        rate_by_town = towns["rate"].to_numpy().mean()
        rate_by_row = rows["hit"].to_numpy().mean()
        return bool(rate_by_town >= TYPICAL * rate_by_row)

    @cached_property
    def _pin(self) -> pl.Series:
        return self._cells(RESOLVED, PIN_DEGREES)

    @cached_property
    def _pins_are_towns(self) -> bool:
        # An abstention has no pin.
        if self._failure is not MISS:
            return False
        n_shared = self._pin.is_duplicated().sum()
        return bool(n_shared >= SHARED_PINS * len(self._pin))

    @cached_property
    def _town(self) -> pl.Series:
        if self._pins_are_towns:
            return self._pin
        return self._cells(self._failure.point, TOWN_DEGREES)

    @cached_property
    def _neighbourhood(self) -> pl.Series:
        return self._cells(TRUE, NEIGHBOUR_DEGREES)

    def _cells(self, point: PointColumns, degrees: float) -> pl.Series:
        """Each row's grid cell. A row without any point stands alone."""
        lat, lon = _position(point)
        row = ((lat + 90) / degrees).cast(pl.Int64)
        column = ((lon + 180) / degrees).cast(pl.Int64)
        alone = -1 - pl.int_range(pl.len())
        cell = pl.coalesce(row * GRID_COLUMNS + column, alone)
        return self._rows.select(cell).to_series()


def _position(point: PointColumns) -> tuple[pl.Expr, pl.Expr]:
    """The true or the resolved point, or the other for a row that lacks it."""
    lat = pl.coalesce(point.lat, TRUE.lat, RESOLVED.lat)
    lon = pl.coalesce(point.lon, TRUE.lon, RESOLVED.lon)
    return lat, lon


def _mixed_values(values: pl.Series, spots: pl.Series) -> pl.DataFrame:
    """The values that two rows of one spot share little more often than any two rows do."""
    rows = pl.DataFrame({"value": values, "spot": spots})
    counts = rows.group_by("spot", "value").agg(n=pl.len().cast(pl.Float64))
    counts = counts.with_columns(others=pl.sum("n").over("spot") - 1)
    counts = counts.filter(pl.col("others") > 0)
    sharing = pl.col("n") * (pl.col("n") - 1) / pl.col("others")
    tally = counts.group_by("value").agg(pl.sum("n"), sharing=sharing.sum())

    n = tally["n"].to_numpy()
    by_chance = n * (n - 1) / max(1, n.sum() - 1)
    excess = tally["sharing"].to_numpy() - by_chance
    allowed = ALIKE * (n - by_chance)
    # A village inside a city looks mixed by itself, so the column as a whole must be mixed too.
    if excess.sum() >= allowed.sum():
        return tally.clear()
    return tally.filter(excess < allowed)
