"""The shapes in the table `geojson` of a Who's On First database. Each placetype counts as a layer."""

import sqlite3
from contextlib import closing
from typing import Any

import numpy as np
import shapely

from geoconf.errors import GeoconfError
from geoconf.model.cells import column_of
from geoconf.paths import read_only_uri
from geoconf.reading.containers.source import Source
from geoconf.reading.polygons.features import Features, chosen_layer, no_polygons

DEFAULT_PLACETYPE = "locality"
# Who's On First writes 1 for yes, 0 for no and -1 for unknown.
LEFT_OUT = {"is_alt": 1, "is_deprecated": 1, "is_superseded": 1, "is_current": 0}


def is_one(source: Source) -> bool:
    """Whether an SQLite file is of this kind."""
    return "id" in _columns(source, "spr")


def read(source: Source, wanted: str | None) -> Features:
    """The current places of one type: the one that is `wanted`, or else the localities."""
    if "body" not in _columns(source, "geojson"):
        raise GeoconfError(
            f"{source.name} has centroids but no polygons. Give a Who's On First file with the table geojson."
        )
    placetype = _placetype(source, wanted)
    conditions = ["spr.placetype = ?", *_current(source, "spr"), *_current(source, "geojson")]
    places = _query(
        source,
        "SELECT spr.id, spr.name, json_extract(CAST(body AS TEXT), '$.geometry') "
        f"FROM spr JOIN geojson ON geojson.id = spr.id WHERE {' AND '.join(conditions)}",
        placetype,
    )
    if not places:
        raise no_polygons(source.name)
    ids, names, geometries = zip(*places, strict=True)
    return Features(
        source=source.name,
        form=f"Who's On First (layer {placetype})",
        shapes=shapely.from_geojson(np.array(geometries, object), on_invalid="ignore"),
        columns=[column_of("id", ids), column_of("name", names)],
        crs="EPSG:4326",
    )


def _placetype(source: Source, wanted: str | None) -> str:
    found = _query(source, "SELECT DISTINCT placetype FROM spr WHERE placetype != '' ORDER BY 1")
    placetypes = [str(placetype) for (placetype,) in found]
    if wanted is None:
        wanted = DEFAULT_PLACETYPE
    return chosen_layer(placetypes, wanted, source.name)


def _current(source: Source, table: str) -> list[str]:
    flags = LEFT_OUT.keys() & _columns(source, table)
    return [f"CAST({table}.{flag} AS INTEGER) IS NOT {LEFT_OUT[flag]}" for flag in flags]


def _columns(source: Source, table: str) -> set[str]:
    return {name for (name,) in _query(source, "SELECT name FROM pragma_table_info(?)", table)}


def _query(source: Source, sql: str, *values: str) -> list[Any]:
    uri = read_only_uri(source.path)
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            return database.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise GeoconfError(
            f"{source.name} is truncated or damaged ({error}). Copy it again."
        ) from error
