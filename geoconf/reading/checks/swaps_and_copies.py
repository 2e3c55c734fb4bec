"""Compare true points with pins, to find swapped axes, a wrong CRS, or one copying the other.

These are heuristics. tests/reading/checks tries them on mistaken and on sound files.
"""

from typing import Final

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.notice import Count, File, Notice
from geoconf.reading.points import Point
from geoconf.units import counted

FEW_SWAPPED = 5
FEW_IDENTICAL = 10
# A point that equals the pin in more rows than this was probably filled in from it.
COPIED_SHARE = 0.2
FEW_COPIED = 5
# Points nearer than this, in degrees, say nothing of a swap.
NEAR = 0.05
# Degrees. Points this close differ only by a change of format or a trip through another CRS.
SAME = 1e-5
# Degrees. No geocoder misses nearly every row by this much in one direction, but a wrong CRS does.
FAR = 0.25
FEW_SHIFTED = 3
DIRECTIONS = ("north", "south", "east", "west")

# In degrees: two to five decimals, whole seconds, and tenths of a second.
STEPS = (1e-2, 1e-3, 1e-4, 1e-5, 1 / 3600, 1 / 36_000)
# As a share of a step, what floats may be off by.
SLACK = 0.01
ROWS_TRIED = 1000

TRUTH_COPIES_PIN: Final = "truth_copies_pin"


def count_pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """Count, for each locale, the rows whose two points look swapped, copied or shifted.

    The counts of several batches can be concatenated and passed to `pair_notices`.
    """
    apart = _degrees_apart(TRUE, RESOLVED)
    lat = pl.col(RESOLVED.lat)
    is_varied = lat.max() > lat.min()
    north = pl.col(TRUE.lat) - lat
    east = pl.col(TRUE.lon) - pl.col(RESOLVED.lon)
    return rows.group_by("locale").agg(
        scored=apart.count(),
        swapped=looks_swapped(TRUE, RESOLVED).sum(),
        identical=(apart < SAME).sum(),
        rounded=apart.count().cast(pl.Float64) * share_of_rounded_copies(rows),
        north=(north > FAR).sum(),
        south=(north < -FAR).sum(),
        east=(east > FAR).sum(),
        west=(east < -FAR).sum(),
        varied=is_varied.fill_null(False).cast(pl.UInt32),
    )


def pair_notices(counts: pl.DataFrame, name: str, crs: str | None) -> list[Notice]:
    """Refuse an input whose points are mostly swapped, copied or shifted.

    If only some are swapped, return a notice. `counts` are from `count_pairs`, and `crs` is
    `--crs` if it was used.
    """
    by_locale = counts.group_by("locale").sum().sort("locale")
    total = by_locale.drop("locale").sum().row(0, named=True)
    _refuse_swapped(by_locale, total, name)
    _refuse_copy(total, name)
    if crs:
        _refuse_shifted(total, name, crs)
    if total["swapped"] < FEW_SWAPPED:
        return []
    notice = Notice(
        "swapped_axes",
        "{rows} of {file} may have latitude and longitude swapped in one point; they count as errors.",
        rows=Count(total["swapped"], "row"),
        file=File(name),
    )
    return [notice]


def copy_notices(counts: pl.DataFrame, name: str, guessed: Point | None) -> list[Notice]:
    """Return a notice if the true point equals the pin in many rows.

    `guessed` is the true point if neither the user nor its heading named it. It is then refused.
    """
    n_identical, n_rounded, n_scored = counts.select("identical", "rounded", "scored").sum().row(0)
    # A good pin rounds to its coarse true point now and then, so it takes most rows to show a copy.
    if 2 * n_rounded > n_scored:
        n_identical = max(n_identical, round(n_rounded))
    if not are_many_copies(n_identical, n_scored):
        return []
    notice = Notice(
        TRUTH_COPIES_PIN,
        "The true point is the same as the pin in {copies} of {file}, out of {rows}. If it was copied "
        "from the pin, the radii are too small: use only points that were found without the geocoder.",
        copies=Count(n_identical, "row"),
        rows=Count(n_scored, "scored row"),
        file=File(name),
    )
    if guessed:
        raise GeoconfError(
            f"{name}: {guessed} is the same as the pin in {n_identical:,} of {counted(n_scored)}, so "
            "it looks like a copy and is not taken as the truth. Pass true points with --truth PATH, "
            "or name their columns with --column true_lat=NAME --column true_lon=NAME."
        )
    return [notice]


def count_copies(one: Point, other: Point, cells: pl.DataFrame) -> tuple[int, int]:
    """Count the lines in which two points of a table are the same, and those that have both."""
    first, second = (
        point.read(cells).select(pl.when(pl.col("absence").is_null()).then(pl.col("lat", "lon")))
        for point in (one, other)
    )
    offsets = (first - second).drop_nulls()
    apart = offsets["lat"].abs() + offsets["lon"].abs()
    return int((apart < SAME).sum()), len(apart)


def is_partial_copy(one: Point, other: Point, cells: pl.DataFrame) -> bool:
    """Whether two points of a table are the same in too many lines for one to check the other."""
    return are_many_copies(*count_copies(one, other, cells))


def are_many_copies(n_identical: int, n_scored: int) -> bool:
    """Whether so many true points equal their pins that they were probably copied from them."""
    return n_identical >= FEW_COPIED and n_identical > COPIED_SHARE * n_scored


def looks_swapped(one: PointColumns, other: PointColumns) -> pl.Expr:
    """Return whether two points lie far apart, and close together once the axes of one are swapped."""
    apart = _degrees_apart(one, other)
    apart_if_swapped = _degrees_apart(one, PointColumns(other.lon, other.lat))
    return (apart > NEAR) & (apart_if_swapped * 10 < apart)


def _degrees_apart(one: PointColumns, other: PointColumns) -> pl.Expr:
    north = pl.col(one.lat) - pl.col(other.lat)
    east = pl.col(one.lon) - pl.col(other.lon)
    return north.abs() + east.abs()


def _refuse_swapped(by_locale: pl.DataFrame, total: dict[str, int], name: str) -> None:
    swapped = pl.col("swapped")
    turned = by_locale.filter(swapped * 2 > pl.col("scored"), swapped >= FEW_SWAPPED)
    if turned.is_empty() and total["swapped"] * 2 <= total["scored"]:
        return
    where = ""
    if 0 < len(turned) < len(by_locale):
        where = f" for {listed(turned['locale'])}"
    raise GeoconfError(
        f"{name}: latitude and longitude look swapped in one of the two points{where}. "
        f"In {counted(total['swapped'])} they lie far apart, and close together once swapped. "
        "Swap the columns of the point that is wrong, or name them the other way round with --column."
    )


def _refuse_copy(total: dict[str, int], name: str) -> None:
    scored = total["scored"]
    if scored < FEW_IDENTICAL or not total["varied"]:
        return
    if total["identical"] == scored:
        likeness = f"are the same in all {counted(scored)}"
    elif total["rounded"] * 10 > scored * 9:
        likeness = f"differ only by rounding in {round(total['rounded']):,} of {counted(scored)}"
    else:
        return
    raise GeoconfError(
        f"{name}: the true and the resolved point {likeness}, so one is a copy "
        "of the other. Name different columns with --column, or pass the true points with --truth."
    )


def _refuse_shifted(total: dict[str, int], name: str, crs: str) -> None:
    direction = max(DIRECTIONS, key=total.__getitem__)
    n_shifted = total[direction]
    is_nearly_all = n_shifted * 5 > total["scored"] * 4
    if is_nearly_all and n_shifted >= FEW_SHIFTED and total["varied"]:
        raise GeoconfError(
            f"{name}: with --crs {crs[:80]}, the true point lies far {direction} of the resolved one in "
            f"{n_shifted:,} of {counted(total['scored'])}, so that looks like the wrong system or zone. "
            "Name the one that the coordinates were written in, or give them in degrees."
        )


def share_of_rounded_copies(rows: pl.DataFrame) -> float:
    """Return the share of labelled, placed rows in which one point is the other, rounded.

    Each of `STEPS` is tried, with rounding and with truncation, and the largest share is returned.
    """
    pairs = rows.select(*TRUE, *RESOLVED).drop_nulls()
    if pairs.is_empty():
        return 0
    pairs = pairs.gather_every(1 + len(pairs) // ROWS_TRIED)
    true = np.abs(pairs.select(TRUE).to_numpy())
    resolved = np.abs(pairs.select(RESOLVED).to_numpy())
    shares = []
    for step in STEPS:
        one, other = true / step, resolved / step
        shares += [_share_rounded(one, other), _share_rounded(other, one)]
    return max(shares)


def _share_rounded(coarse: Floats, fine: Floats) -> float:
    """Return the share of rows where `coarse` is `fine` rounded or truncated to a whole number.

    Both are in units of the step, with a column for each axis.
    """
    is_whole = np.abs(coarse - coarse.round()) < SLACK
    lost = fine - coarse
    is_rounded = np.abs(lost) < 0.5 + SLACK
    is_cut = (lost > -SLACK) & (lost < 1)
    rounded = lost[np.all(is_whole & is_rounded, axis=1)]
    cut = lost[np.all(is_whole & is_cut, axis=1)]
    copies = max(rounded, cut, key=len)
    if not len(copies):
        return 0
    # Lost digits fill the step on both axes. A small real error from a round true point does not.
    fills_the_step = np.ptp(copies, axis=0) > 0.5
    return len(copies) / len(lost) if fills_the_step.all() else 0
