"""The ways to slice rows when looking for trouble: by a column's values, by its size, and by area."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from geoconf.conformal.bins import bin_of, inner_edges
from geoconf.table import headings
from geoconf.table.cells import as_text
from geoconf.table.fields import BLANK, INPUT, RESOLVED, TRUE
from geoconf.table.input_columns import InputColumns

SAMPLE = 20_000
MOST_NUMBERS_AS_CATEGORIES = 12
AREA_DEGREES = (0.05, 0.25, 1.0, 4.0)
ANSWER = {"place", "place_id", "tier", "score"}
NEVER = ("id", *TRUE, *RESOLVED, "locale", "split", "rank")
PLACE_WORD = re.compile(
    "city|town|village|locality|municipality|commune|suburb|borough|neighbou?rhood|district|county|state|province"
    "|region|canton|prefecture|territory|country|admin\\d?|adm\\d|postcode|postal|postalcode|zip|zipcode|plz"
    "|ville|departement|stadt|ort|gemeinde|bundesland|gemeente|woonplaats|ciudad|municipio|provincia|comune"
)
# Words that may go with those. Any other makes the column something else: `city_size`, `state_of_repair`.
FILLER_WORD = re.compile(r"name|code|id|iso|abbr|input|address|addr|true|expected|resolved|home|us|\d+")


@dataclass(frozen=True)
class Facet:
    # None for an area.
    column: str | None
    values: pl.Series
    describe: Callable[[Any], str]
    # Of two findings about the same rows, the one that is easier to act on wins.
    preference: float
    is_band: bool = False
    # A blank in part of the geocoder's answer only says that there was none.
    blank_tells: bool = False
    # Each value is a place, so trouble in a single town is enough.
    names_places: bool = False


def column_facets(rows: pl.DataFrame, columns: InputColumns) -> Iterator[Facet]:
    skipped = {
        name for role in (*NEVER, *["place_id"] * ("place" in columns.roles)) for name in columns.roles.get(role, [])
    }
    for name in columns.types:
        if name not in skipped:
            yield from _facets_of(
                name, rows[INPUT + name], {role for role, own in columns.roles.items() if name in own}
            )


def _facets_of(name: str, cells: pl.Series, roles: set[str]) -> Iterator[Facet]:
    sample = cells.gather_every(max(1, len(cells) // SAMPLE))
    numbers = sample.cast(pl.Float64, strict=False).drop_nans().drop_nulls()
    numeric = len(numbers) == sample.count() > 0
    distinct = sample.n_unique()
    if distinct > 1 and distinct < 0.995 * sample.count() + 1:
        preference = 1.15 if "place" in roles else 0.8 if numeric else 1.0
        names_places = bool(roles & {"place", "place_id"}) or _is_place_name(name)
        yield Facet(name, cells, _text, preference, blank_tells=not roles & ANSWER, names_places=names_places)
    if numeric and distinct > MOST_NUMBERS_AS_CATEGORIES:
        edges = inner_edges(np.sort(numbers.to_numpy()), 5, quantile=True)
        values = cells.cast(pl.Float64, strict=False)
        bands = pl.Series(bin_of(values.to_numpy(), edges)).set(values.is_null(), None)
        yield Facet(name, bands, lambda band: _band(edges.tolist(), band), 0.55, is_band=True)


def _is_place_name(column: str) -> bool:
    """
    >>> [_is_place_name(name) for name in ("City", "state_code", "town_colour", "code")]
    [True, True, False, False]
    """
    words = [word for word in headings.words(column) if not FILLER_WORD.fullmatch(word)]
    return bool(words) and all(PLACE_WORD.fullmatch(word) for word in words)


def _text(value: Any) -> str:
    return as_text(pl.Series([value]))[0] or BLANK


def _band(edges: list[float], band: int) -> str:
    low, high = (f"{edges[at]:,.6g}" if 0 <= at < len(edges) else None for at in (band - 1, band))
    return f"from {low} to {high}" if low and high else f"of {low} or more" if low else f"under {high}"


def area_facets(lat: pl.Series, lon: pl.Series) -> Iterator[Facet]:
    north, east = lat + 90, lon + 180
    for size in AREA_DEGREES:
        cells = (north / size).cast(pl.Int32) * 10_000 + (east / size).cast(pl.Int32)
        yield Facet(None, cells, partial(_area, size), 0.7, names_places=True)


def _area(size: float, cell: int) -> str:
    """
    >>> _area(4.0, 330026)
    '42°N to 46°N, 76°W to 72°W'
    """
    row, column = divmod(cell, 10_000)
    spans = ((row * size - 90, "NS"), (column * size - 180, "EW"))
    return ", ".join(
        " to ".join(f"{abs(round(edge, 2)):g}°{sides[round(edge, 2) < 0]}" for edge in (start, start + size))
        for start, sides in spans
    )
