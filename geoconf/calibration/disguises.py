"""Columns that are the error under another name, known by their values.

An honest predictor leaves the error uncertain, since a resolver cannot know where in a town an address lies.
A column that pins the error down was computed from the true point, and new rows will not have it.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, pairwise

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Floats
from geoconf.calibration.copies import is_evidence
from geoconf.calibration.named_columns import is_text
from geoconf.errors import GeoconfError
from geoconf.table.cells import as_text
from geoconf.table.fields import COORDINATES
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import numbers

MOST_ROWS = 5000
# Errors are compared as logarithms. Smaller ones than this are all alike.
SMALLEST_ERROR_M = 0.1
# The errors of rows with neighbouring values are alike when their logarithms differ by less than this.
ALIKE = 0.25
# How often they are alike for the best honest predictor: the true radius of an evenly filled disc.
HONESTLY_ALIKE = 0.4
FALSE_REFUSAL = 0.0005
FEWEST_VALUES = 15
# Bands cut from a distance on another earth overlap by about this much.
OVERLAP = 0.01
# How many rows on each side of the border between two bands are looked at.
FEWEST_AT_BORDER, MOST_AT_BORDER = 5, 25
# Bands lie apart when the gap between them takes up this much of the span of the rows nearest to it.
WIDEST_GAP = 0.7


def refuse_disguised_errors(
    rows: pl.DataFrame, columns: InputColumns, named: Iterable[tuple[str, str]]
) -> None:
    """Refuse a column, or a pair, that gives away the error. `named` holds (flag, column); `rows` are split."""
    suspects = [(flag, name) for flag, name in named if not _groups_by_tier(columns, flag, name)]
    if not suspects:
        return
    sample = _sample(rows)
    errors = sample.select("locale", error=pl.col("error_m").clip(SMALLEST_ERROR_M).log())
    numeric: dict[str, pl.Series] = {}
    for flag, name in suspects:
        option = f"{flag} {name}"
        values = _numbers_or_text(columns.values(sample, name, flag))
        if _anywhere(errors.with_columns(value=values), _gives_away):
            raise _refusal(f"{option}: that column's values give away each row's error")
        if values.dtype.is_numeric():
            numeric[option] = values
    # The offsets north and east each say little alone.
    for one, other in combinations(numeric, 2):
        squared = numeric[one] ** 2 + numeric[other] ** 2
        if _anywhere(errors.with_columns(value=squared.sqrt()), _follows_the_error):
            raise _refusal(
                f"{one} and {other}: together, those columns' values give away each row's error"
            )


def _groups_by_tier(columns: InputColumns, flag: str, name: str) -> bool:
    """A geocoder's tiers are its own word, however neatly they sort its errors."""
    return flag == "--by" and columns.find(name, flag) == columns.roles.get("tier")


def _numbers_or_text(cells: pl.Series) -> pl.Series:
    if is_text(cells):
        return as_text(cells)
    values, _ = numbers(cells)
    return values


def _refusal(finding: str) -> GeoconfError:
    return GeoconfError(
        f"{finding}, so they must be derived from the true point. New rows will not have that, and a radius chosen "
        "by it would guarantee nothing. Use what the resolver knows by itself."
    )


def _sample(rows: pl.DataFrame) -> pl.DataFrame:
    """Scored rows, in an order that has nothing to do with the input's, or with their errors."""
    numbered = rows.select(*COORDINATES, "error_m", "split").with_row_index()
    evidence = numbered.filter(is_evidence())
    keys = evidence.select("index", key=evidence.select(COORDINATES).hash_rows())
    chosen = keys.bottom_k(MOST_ROWS, by="key").sort("key")
    return rows[chosen["index"]]


def _anywhere(rows: pl.DataFrame, test: Callable[[pl.DataFrame], bool]) -> bool:
    """Over all rows, or in the largest locale: a rank, or an earlier audit's status, is relative to its locale."""
    if rows.is_empty():
        return False
    if test(rows):
        return True
    largest = rows.filter(locale=rows["locale"].mode().min())
    return len(largest) < len(rows) and test(largest)


def _gives_away(rows: pl.DataFrame) -> bool:
    if rows["value"].dtype.is_numeric() and _follows_the_error(rows):
        return True
    return _cuts_the_error(rows)


def _follows_the_error(rows: pl.DataFrame) -> bool:
    """A copy in other units, rounded, logged, ranked or a little noisy: alike values have alike errors."""
    floor = np.log(SMALLEST_ERROR_M) + OVERLAP
    rows = rows.drop_nulls("value").filter(pl.col("error") > floor)
    # One row for each value, or the rows of one town would vouch for each other.
    distinct = rows.unique("value", keep="first", maintain_order=True)
    if len(distinct) < FEWEST_VALUES:
        return False
    by_value = distinct.sort("value")
    steps = np.diff(by_value["error"].to_numpy())
    if np.all(steps > 0) or np.all(steps < 0):
        return True

    # Where errors hardly vary, any two rows are alike.
    random_steps = np.diff(distinct["error"].to_numpy())
    step_by_chance = np.median(np.abs(random_steps))
    is_alike = np.abs(steps) < min(ALIKE, step_by_chance / 2)
    n_alike = int(is_alike.sum())
    if 2 * n_alike <= len(steps):
        return False
    chance_if_honest = special.bdtrc(n_alike - 1, len(steps), HONESTLY_ALIKE)
    return bool(chance_if_honest < FALSE_REFUSAL)


def _cuts_the_error(rows: pl.DataFrame) -> bool:
    """Bands or a flag: the values' errors never overlap, and yet they touch. Honest tiers overlap or lie apart."""
    # Beside a single mark, the blank is the other band.
    if rows["value"].drop_nulls().n_unique() > 1:
        rows = rows.drop_nulls("value")
    error = pl.col("error")
    bands = rows.group_by("value").agg(error.sort(), low=error.min(), high=error.max())
    bands = bands.sort("low", "high")
    overlaps = bands["high"].shift() > bands["low"] + OVERLAP
    if overlaps.any():
        return False
    large = bands.filter(error.list.len() >= FEWEST_AT_BORDER)
    errors = [band.to_numpy() for band in large["error"]]
    borders = [_touch(lower, upper) for lower, upper in pairwise(errors)]
    return any(borders) and 2 * sum(borders) >= len(borders)


def _touch(lower: Floats, upper: Floats) -> bool:
    """Whether sorted errors run on across the border, without thinning out as two separate kinds would."""
    if np.median(upper) - np.median(lower) < 5 * OVERLAP:
        return False
    gap = _width(lower, upper, 1)
    nearest = _width(lower, upper, FEWEST_AT_BORDER)
    if gap > WIDEST_GAP * nearest:
        return False
    if nearest < ALIKE:
        return True
    # A cut through one hump is at least as crowded as the middle of one of its sides.
    side = min(len(lower) // 4, len(upper) // 4, MOST_AT_BORDER)
    if side < 3:
        return False
    within = max(_middle_width(lower, side), _middle_width(upper, side))
    return _width(lower, upper, side) < within


def _width(lower: Floats, upper: Floats, side: int) -> float:
    """The span of this many errors on each side of a border."""
    return float(upper[side - 1] - lower[-side])


def _middle_width(errors: Floats, side: int) -> float:
    middle = len(errors) // 2
    return _width(errors[:middle], errors[middle:], side)
