"""The ways to slice rows when looking for failures: by a column's values, by its ranges, and by area.

It also tells from a column's name whether it holds places, and recognises a column that is only the
outcome under another name.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import BLANK, INPUT, RESOLVED, TRUE
from geoconf.model.input_columns import InputColumns
from geoconf.model.numbers import floats, is_failure_word
from geoconf.stats.bins import bin_of, inner_edges

SAMPLE = 20_000
GLANCE = 1_000
MOST_NUMBERS_AS_CATEGORIES = 12
AREA_DEGREES = (0.05, 0.25, 1.0, 4.0)
# No grid of areas has this many columns.
AREA_COLUMNS = 10_000
BANDS = 5
# A column with this share of distinct values names rows, not groups.
ALL_DISTINCT = 0.995
ANSWER_ROLES = {"place", "place_id", "tier", "score"}
SKIPPED_ROLES = ("id", *TRUE, *RESOLVED, "locale", "split", "rank")
# Of two findings about the same rows, the one that is easier to act on wins.
PREFERENCE = {"place": 1.15, "text": 1.0, "number": 0.8, "area": 0.7, "band": 0.55}

TOWN_WORD = re.compile(
    "city|town|village|locality|municipality|commune|ville|stadt|ort|ortschafts?|gemeinde|gemeente|woonplaats"
    "|ciudad|municipio|comune"
)
PLACE_WORD = re.compile(
    f"{TOWN_WORD.pattern}|suburb|borough|neighbou?rhood|district|county|state|province|region|canton|prefecture"
    r"|territory|country|admin\d?|adm\d|postcode|postal|postalcode|zip|zipcode|plz|departement|bundesland|provincia"
)
# Words that may go with those. Any other makes the column something else: `city_size`, `state_of_repair`.
FILLER_WORD = re.compile(
    r"name|code|id|iso|abbr|input|address|addr|true|expected|resolved|home|us|\d+"
)

OUTCOME_NAME = re.compile(
    "status|outcome|match|found|error|fail|success|result|resolved|geocoded|placed|abstain|candidate|reason",
    re.IGNORECASE,
)
ZERO_OR_NO = r"(?i)^(0(\.0+)?|-1|no?)$"
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Facet:
    """One way to slice: rows with the same value form a slice."""

    # None for an area.
    column: str | None
    values: pl.Series
    describe: Callable[[Any], str]
    preference: float
    is_band: bool = False
    # A blank in part of the geocoder's answer only says that there was none.
    tests_blanks: bool = False
    # Each value is a place, so its abstained rows may be asking for missing towns.
    names_places: bool = False


def column_facets(rows: pl.DataFrame, columns: InputColumns) -> Iterator[Facet]:
    """Slices by the values of each input column, and by bands of each that holds numbers."""
    skipped_roles = set(SKIPPED_ROLES)
    if "place" in columns.roles:
        skipped_roles.add("place_id")
    for name in columns.types:
        roles = {role for role, names in columns.roles.items() if name in names}
        if not roles & skipped_roles:
            yield from _facets_of(name, rows[INPUT + name], roles)


def _facets_of(name: str, cells: pl.Series, roles: set[str]) -> Iterator[Facet]:
    step = max(1, len(cells) // SAMPLE)
    sample = cells.gather_every(step)
    # Trying to read numbers in text is slow, so a glance decides whether to go on.
    glance = sample.drop_nulls().gather_every(1 + sample.count() // GLANCE)
    is_numeric = floats(glance).count() >= NEARLY_ALL * len(glance) > 0
    n_distinct = sample.n_unique()
    has_range = is_numeric and n_distinct > MOST_NUMBERS_AS_CATEGORIES
    numbers = floats(sample).drop_nulls() if has_range else None
    # Many whole numbers may be codes, such as postcodes, but many fractions are measurements.
    is_measured = numbers is not None and (numbers % 1 != 0).any()
    if not is_measured and 1 < n_distinct < ALL_DISTINCT * sample.count() + 1:
        yield _by_value(name, cells, roles, is_numeric)
    if numbers is not None:
        yield _by_band(name, cells, numbers)


def _by_value(name: str, cells: pl.Series, roles: set[str], is_numeric: bool) -> Facet:
    if "place" in roles:
        preference = PREFERENCE["place"]
    elif is_numeric:
        preference = PREFERENCE["number"]
    else:
        preference = PREFERENCE["text"]
    return Facet(
        column=name,
        values=cells,
        describe=_value_text,
        preference=preference,
        tests_blanks=not roles & ANSWER_ROLES,
        names_places="place" in roles or "place_id" in roles or is_place_name(name),
    )


def _by_band(name: str, cells: pl.Series, sample: pl.Series) -> Facet:
    edges = inner_edges(np.sort(sample.to_numpy()), BANDS, quantile=True)
    numbers = floats(cells)
    bands = pl.Series(bin_of(numbers.to_numpy(), edges), dtype=pl.Int8)
    return Facet(
        column=name,
        values=bands.set(numbers.is_null(), None),
        describe=partial(_band_text, edges.tolist()),
        preference=PREFERENCE["band"],
        is_band=True,
    )


def _value_text(value: Any) -> str:
    return as_text(pl.Series([value]))[0] or BLANK


def _band_text(edges: list[float], band: int) -> str:
    """
    >>> [_band_text([10, 2500], band) for band in range(3)]
    ['under 10', 'from 10 to 2,500', 'of 2,500 or more']
    """
    if not edges:
        return "of any size"
    texts = [f"{edge:,.6g}" for edge in edges]
    if band == 0:
        return f"under {texts[0]}"
    if band == len(edges):
        return f"of {texts[-1]} or more"
    return f"from {texts[band - 1]} to {texts[band]}"


def area_facets(lat: pl.Series, lon: pl.Series) -> Iterator[Facet]:
    """Slices by the cells of several grids, from a neighbourhood's size to a region's."""
    north = lat + 90
    east = lon + 180
    for size in AREA_DEGREES:
        row = (north / size).cast(pl.Int32)
        column = (east / size).cast(pl.Int32)
        yield Facet(
            column=None,
            values=row * AREA_COLUMNS + column,
            describe=partial(_area_text, size),
            preference=PREFERENCE["area"],
            names_places=True,
        )


def _area_text(size: float, cell: int) -> str:
    """
    >>> _area_text(4.0, 330026)
    '42°N to 46°N, 76°W to 72°W'
    """
    row, column = divmod(cell, AREA_COLUMNS)
    south = row * size - 90
    west = column * size - 180
    latitudes = [_degrees_text(edge, "N", "S") for edge in (south, south + size)]
    longitudes = [_degrees_text(edge, "E", "W") for edge in (west, west + size)]
    return f"{' to '.join(latitudes)}, {' to '.join(longitudes)}"


def _degrees_text(degrees: float, positive: str, negative: str) -> str:
    rounded = round(degrees, 2)
    side = negative if rounded < 0 else positive
    return f"{abs(rounded):g}°{side}"


def is_place_name(column: str) -> bool:
    """Whether a column's name, less words like "name" and "code", has only words for places.

    >>> [is_place_name(name) for name in ("City", "state_code", "town_colour", "code")]
    [True, True, False, False]
    """
    words = _telling_words(column)
    return bool(words) and all(PLACE_WORD.fullmatch(word) for word in words)


def is_town_name(column: str) -> bool:
    """Whether a column's name, less words like "name" and "code", is one word for a town.

    >>> [is_town_name(name) for name in ("input_city", "state", "city_district")]
    [True, False, False]
    """
    words = _telling_words(column)
    return len(words) == 1 and bool(TOWN_WORD.fullmatch(words[0]))


def _telling_words(column: str) -> list[str]:
    return [word for word in headings.words(column) if not FILLER_WORD.fullmatch(word)]


def is_target_leakage(
    column: str, counts: pl.DataFrame, rows: pl.DataFrame, columns: InputColumns
) -> bool:
    """Whether a column only restates the outcome, as a status or a distance does. It is a heuristic.

    `counts` has the `failures` and the `size` of each `value` of the column.
    """
    if column in columns.outcomes:
        return True
    totals = counts.group_by("value").agg(pl.sum("failures", "size"))
    return _flags_the_failures(column, totals) or _tracks_the_error(column, rows, columns)


def _flags_the_failures(column: str, totals: pl.DataFrame) -> bool:
    """Whether some values mark nearly all the failures, and the column looks like a flag.

    The first alone is not enough, since `state = Berlin` can hold nearly all abstentions too.
    """
    failing = totals.filter(pl.col("failures") >= NEARLY_ALL * pl.col("size"))
    n_failures = int(totals["failures"].sum())
    n_marked = int(failing["failures"].sum())
    if n_marked < NEARLY_ALL * n_failures:
        return False
    is_exact_flag = len(totals) == 2 and n_marked == n_failures == failing["size"].sum()
    if is_exact_flag or OUTCOME_NAME.search(column):
        return True
    text = as_text(failing["value"]).fill_null("")
    negative = failing.filter(is_failure_word(text) | text.str.contains(ZERO_OR_NO))
    return 2 * int(negative["failures"].sum()) > n_marked


def _tracks_the_error(column: str, rows: pl.DataFrame, columns: InputColumns) -> bool:
    step = 1 + len(rows) // SAMPLE
    sample = rows.select("error_m", value=columns.expression(column, "")).gather_every(step)
    sample = sample.with_columns(floats(sample["value"])).drop_nulls()
    if sample["value"].n_unique() <= MOST_NUMBERS_AS_CATEGORIES:
        return False
    correlation = sample.select(pl.corr("error_m", "value", method="spearman")).item()
    return bool(abs(correlation) > NEARLY_ALL)
