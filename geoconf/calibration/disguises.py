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


def refuse_disguised_errors(rows: pl.DataFrame, columns: InputColumns, named: Iterable[tuple[str, str]]) -> None:
    """Refuse a column, or a pair, that gives away the error. `named` holds (flag, column); `rows` are split."""
    # A geocoder's tiers are its own word, however neatly they sort its errors.
    tiers = columns.roles.get("tier")
    named = [(flag, name) for flag, name in named if flag != "--by" or columns.find(name, flag) != tiers]
    if not named:
        return
    sample = _sample(rows)
    errors = sample.select("locale", error=pl.col("error_m").clip(SMALLEST_ERROR_M).log())
    numeric: dict[str, pl.Series] = {}
    for flag, name in named:
        cells = columns.values(sample, name, flag)
        values, unreadable = numbers(cells)
        if len(unreadable) > values.count():
            values = as_text(cells)
        else:
            numeric[f"{flag} {name}"] = values
        if _anywhere(errors.with_columns(value=values), _gives_away):
            raise _refusal(f"{flag} {name}: that column's values give away each row's error")
    for one, other in combinations(numeric, 2):
        length = (numeric[one] ** 2 + numeric[other] ** 2).sqrt()
        if _anywhere(errors.with_columns(value=length), _follows_the_error):
            raise _refusal(f"{one} and {other}: together, those columns' values give away each row's error")


def _refusal(finding: str) -> GeoconfError:
    return GeoconfError(
        f"{finding}, so they must be derived from the true point. New rows will not have that, and a radius chosen "
        "by it would guarantee nothing. Use what the resolver knows by itself."
    )


def _sample(rows: pl.DataFrame) -> pl.DataFrame:
    """Scored rows, in an order that has nothing to do with the input's, or with their errors."""
    keys = rows.select(*COORDINATES, "error_m", "split").with_row_index().filter(is_evidence())
    keys = keys.select("index", key=keys.select(COORDINATES).hash_rows())
    return rows[keys.bottom_k(MOST_ROWS, by="key").sort("key")["index"]]


def _anywhere(rows: pl.DataFrame, test: Callable[[pl.DataFrame], bool]) -> bool:
    """Over all rows, or in the largest locale: a rank, or an earlier audit's status, is relative to its locale."""
    if rows.is_empty():
        return False
    largest = rows.filter(locale=rows["locale"].mode().min())
    return test(rows) or (len(largest) < len(rows) and test(largest))


def _gives_away(rows: pl.DataFrame) -> bool:
    return (rows["value"].dtype.is_numeric() and _follows_the_error(rows)) or _cuts_the_error(rows)


def _follows_the_error(rows: pl.DataFrame) -> bool:
    """A copy in other units, rounded, logged, ranked or a little noisy: alike values have alike errors."""
    rows = rows.drop_nulls("value").filter(pl.col("error") > np.log(SMALLEST_ERROR_M) + OVERLAP)
    # One row for each value, or the rows of one town would vouch for each other.
    distinct = rows.unique("value", keep="first", maintain_order=True)
    if len(distinct) < FEWEST_VALUES:
        return False
    steps = np.diff(distinct.sort("value")["error"].to_numpy())
    if (steps > 0).all() or (steps < 0).all():
        return True
    # Where errors hardly vary, any two rows are alike.
    step_by_chance = np.median(np.abs(np.diff(distinct["error"].to_numpy())))
    n_alike = int((np.abs(steps) < min(ALIKE, step_by_chance / 2)).sum())
    return bool(2 * n_alike > len(steps) and special.bdtrc(n_alike - 1, len(steps), HONESTLY_ALIKE) < FALSE_REFUSAL)


def _cuts_the_error(rows: pl.DataFrame) -> bool:
    """Bands or a flag: the values' errors never overlap, and yet they touch. Honest tiers overlap or lie apart."""
    if rows["value"].drop_nulls().n_unique() > 1:
        rows = rows.drop_nulls("value")
    error = pl.col("error")
    bands = rows.group_by("value").agg(error.sort(), low=error.min(), high=error.max()).sort("low", "high")
    if (bands["high"].shift() > bands["low"] + OVERLAP).any():
        return False
    large = bands.filter(error.list.len() >= FEWEST_AT_BORDER)["error"]
    borders = [_touch(lower.to_numpy(), upper.to_numpy()) for lower, upper in pairwise(large)]
    return any(borders) and 2 * sum(borders) >= len(borders)


def _touch(lower: Floats, upper: Floats) -> bool:
    """Whether sorted errors run on across the border, without thinning out as two separate kinds would."""
    if np.median(upper) - np.median(lower) < 5 * OVERLAP:
        return False
    gap = upper[0] - lower[-1]
    nearest = upper[FEWEST_AT_BORDER - 1] - lower[-FEWEST_AT_BORDER]
    if gap > WIDEST_GAP * nearest:
        return False
    # A cut through one hump is at least as crowded as the middle of one of its sides.
    side = min(len(lower) // 4, len(upper) // 4, MOST_AT_BORDER)
    across = upper[side - 1] - lower[-side]
    within = max(_middle_width(lower, side), _middle_width(upper, side))
    return bool(nearest < ALIKE or (side >= 3 and across < within))


def _middle_width(errors: Floats, side: int) -> float:
    middle = len(errors) // 2
    return float(errors[middle + side - 1] - errors[middle - side])
