"""The town, not the row, as the unit of evidence: rows of one town succeed or fail together."""

from functools import cached_property

import numpy as np
import polars as pl

from geoconf.arrays import Bools
from geoconf.conformal.intervals import exact_excess_p_value
from geoconf.findings.slices import Trouble
from geoconf.table.fields import RESOLVED, TRUE

POINTS = (*TRUE, *RESOLVED)
# Wide enough to hold most of a city, and narrow enough that neighbours are of one town.
TOWN_DEGREES = 0.25
NEIGHBOUR_DEGREES = 0.02
# Pins stand for towns when this share of rows have theirs in common with another row.
SHARED_PINS = 0.8
# A value follows towns when neighbours share it this far beyond chance, where 1 is always.
ALIKE = 0.25
# A place's trouble is its own when its average town has this much of the rate among its rows.
TYPICAL = 0.6
# A place is no wider than a city, or holds this share of the rows in the box round it.
CITY_DEGREES = 0.5
OWN_GROUND = 0.8


class Towns:
    """The rows of one locale that a trouble can befall, with `POINTS` and a boolean `hit`."""

    def __init__(self, rows: pl.DataFrame, trouble: Trouble) -> None:
        self._rows = rows
        self._trouble = trouble

    def beyond_chance(self, values: pl.Series, bar: float) -> pl.Series:
        """The values whose trouble still counts once towns are allowed for.

        Those are values with under `bar` as the chance of so many troubled towns, were values dealt to towns at
        random, and values that are mixed with others within towns, where each row is evidence.
        """
        parts = self._rows.select("hit", town=self._town, value=values).group_by("town", "value").agg(pl.mean("hit"))
        troubled = pl.col("hit") > pl.mean("hit")
        tally = parts.with_columns(troubled=troubled).group_by("value").agg(pl.sum("troubled"), towns=pl.len())
        hits, size = (tally[name].cast(pl.Int64).to_numpy() for name in ("troubled", "towns"))
        p = exact_excess_p_value(hits, size, int(hits.sum()), int(size.sum()))
        mixed = _mixed_values(values, self._neighbourhood)
        if self._pins_are_towns and len(mixed):
            mixed = mixed.join(_mixed_values(values, self._town), "value", "semi", nulls_equal=True)
        return pl.concat([tally["value"].filter(p < bar), mixed["value"]])

    def is_troubled_place(self, inside: Bools) -> bool:
        """Whether these rows lie together as a place's do, and share their trouble throughout."""
        return self._lie_together(inside) and self._is_typical(inside)

    def _lie_together(self, inside: Bools) -> bool:
        in_box = np.ones(len(inside), bool)
        widths = []
        for axis in self._rows.select(_point(self._trouble.side)):
            degrees = axis.to_numpy()
            known = degrees[inside & np.isfinite(degrees)]
            # Without positions, only the column's name can tell.
            if len(known) == 0:
                return True
            low, high = np.quantile(known, [0.05, 0.95], method="nearest")
            in_box &= (degrees >= low) & (degrees <= high)
            widths.append(high - low)
        return bool(max(widths) <= CITY_DEGREES or inside[in_box].sum() >= OWN_GROUND * in_box.sum())

    def _is_typical(self, inside: Bools) -> bool:
        """Whether a place's trouble is that of its towns at large, and not of one large town among healthy ones."""
        rows = self._rows.select("hit", town=self._town).filter(inside)
        rates = rows.group_by("town").agg(pl.mean("hit"))
        return bool(rates["hit"].to_numpy().mean() >= TYPICAL * rows["hit"].to_numpy().mean())

    @cached_property
    def _pin(self) -> pl.Series:
        return self._cells("resolved", 1e-6)

    @cached_property
    def _pins_are_towns(self) -> bool:
        # An abstention has no pin.
        if self._trouble.side != "resolved":
            return False
        return bool(self._pin.is_duplicated().sum() >= SHARED_PINS * len(self._pin))

    @cached_property
    def _town(self) -> pl.Series:
        return self._pin if self._pins_are_towns else self._cells(self._trouble.side, TOWN_DEGREES)

    @cached_property
    def _neighbourhood(self) -> pl.Series:
        return self._cells("true", NEIGHBOUR_DEGREES)

    def _cells(self, side: str, degrees: float) -> pl.Series:
        """Each row's grid cell. A row without any point stands alone."""
        lat, lon = _point(side)
        north = ((lat + 90) / degrees).cast(pl.Int64)
        east = ((lon + 180) / degrees).cast(pl.Int64)
        alone = -1 - pl.int_range(pl.len())
        return self._rows.select(pl.coalesce(north * 10**9 + east, alone)).to_series()


def _point(side: str) -> list[pl.Expr]:
    """The true or the resolved point, or the other for a row that lacks it."""
    return [pl.coalesce(f"{side}_{axis}", f"true_{axis}", f"resolved_{axis}") for axis in ("lat", "lon")]


def _mixed_values(values: pl.Series, spots: pl.Series) -> pl.DataFrame:
    """The values that two rows of one spot share little more often than any two rows do."""
    counts = pl.DataFrame({"value": values, "spot": spots}).group_by("spot", "value").agg(n=pl.len().cast(pl.Float64))
    counts = counts.with_columns(others=pl.sum("n").over("spot") - 1).filter(pl.col("others") > 0)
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
