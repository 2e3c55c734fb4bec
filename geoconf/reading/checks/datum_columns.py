"""Refuse a table whose own datum or CRS column says that its points are not in WGS 84.

Read as WGS 84, degrees on an older datum lie hundreds of metres off, and nothing else shows it.
"""

from collections.abc import Sequence

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_key
from geoconf.model.fields import INPUT
from geoconf.model.numbers import is_failure_word
from geoconf.reading.containers.geometry import DEGREES
from geoconf.reading.containers.table import Table
from geoconf.reading.points import Point

# A heading needs one of these in its letters,
SUBJECTS = (
    "datum",
    "crs",
    "srs",
    "srid",
    "epsg",
    "coordinatesystem",
    "coordsys",
    "referencesystem",
)
# and no words but these, so that `verticalDatum` and `crs_dep_time` are passed over.
HEADING_WORDS = frozenset(
    {*SUBJECTS, "geodeticdatum", "hdatum", "geodetic", "horizontal", "horiz", "h", "map", "gps", "dec",
     "decimal", "coordinate", "spatial", "system", "sys", "code", "cd", "name", "id", "xy", "dwc"}
).union(headings.TRUE_WORDS, headings.RESOLVED_WORDS, headings.NEUTRAL_WORDS)  # fmt: skip
WGS_84 = (
    r"(?i)^(D_|GCS_|GEOGCR?S\[.)*(WGS|World Geodetic System)[ _-]*(19)?84"
    r"|(^|\D)(4326|4979|6326)\b|CRS:?84$"
)
GRID = r"(?i)UTM|Mercator"
# Datum is the German and Dutch for date, and British railway stations have a CRS code.
NO_SYSTEM = (
    r"\d[./-] ?\d{1,2}[./-]|^\d{1,4}[./-]\d{1,4}$|^\d{1,2}\.?[ -]\p{L}{3}|^[A-Z]{3}$"
    r"|(?i:^not (recorded|specified|given))"
)


def refuse_other_datums(table: Table, points: Sequence[Point], crs: str | None) -> None:
    """Raise an error if a column names a system other than WGS 84 for any row.

    `points` are those that are read from the table. If the column names one system throughout,
    the user's `crs` settles which that is. So does a geometry that was converted from its own CRS.
    """
    as_written = [point for point in points if not _is_converted(point, table)]
    own_words = {word for point in as_written for word in point.words}
    columns = [name for name in table.columns if _names_a_system(name, own_words)]
    if not as_written:
        return
    for column in columns:
        batches = (batch[INPUT + column].unique() for batch in table.every_batch())
        stated = _systems(pl.concat(map(as_key, batches)), column)
        others = stated.filter(~stated.str.contains(WGS_84) | stated.str.contains(GRID))
        if others.is_empty():
            continue
        found = f"{table.name}: {column} names a datum or CRS other than WGS 84 ({listed(others.str.head(40), 5)})"
        if len(stated) > 1:
            raise GeoconfError(
                f"{found} for some rows. Convert those points to WGS 84, or leave them out. "
                "If the column is not about the points that are read, rename it."
            )
        if crs is None:
            raise GeoconfError(
                f"{found}. Convert the points to WGS 84. If they are in metres, or the pins and the "
                "true points share that datum, name it with --crs instead. If they are as good as "
                "WGS 84, pass --crs EPSG:4326."
            )


def _is_converted(point: Point, table: Table) -> bool:
    stated = table.geometries.get(point.geometry_name)
    return stated is not None and stated not in DEGREES


def _names_a_system(column: str, own_words: set[str]) -> bool:
    has_subject = any(subject in headings.squashed(column) for subject in SUBJECTS)
    return has_subject and set(headings.words(column)) <= HEADING_WORDS | own_words


def _systems(cells: pl.Series, column: str) -> pl.Series:
    """Return the distinct cells that may name a system."""
    values = cells.drop_nulls().unique().sort()
    is_system = ~is_failure_word(values) & ~values.str.contains(NO_SYSTEM)
    if headings.squashed(column) == "datum":
        # A year, a date without separators, or a spreadsheet's count of days.
        is_system &= ~values.str.contains(r"^((19|20)\d\d|\d{5,})$")
    return values.filter(is_system)
