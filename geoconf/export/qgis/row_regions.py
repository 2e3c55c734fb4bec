"""A GeoPackage view that gives each placed row its region. It stores no rows."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

NAME = "row_regions"
CIRCLE_FIELDS = ("coverage", "guarantee")
VIEW = f"""CREATE VIEW {NAME} AS SELECT placed.fid AS fid, circles.geom AS geom, {{columns}}
FROM placed LEFT JOIN circles ON circles.center_id = placed.center_id AND circles.level_no = 1
AND circles.resolved_lat = placed.resolved_lat AND circles.resolved_lon = placed.resolved_lon"""
REGISTER = f"""
INSERT INTO gpkg_contents (table_name, data_type, identifier, min_x, min_y, max_x, max_y, srs_id)
SELECT '{NAME}', data_type, '{NAME}', min_x, min_y, max_x, max_y, srs_id
FROM gpkg_contents WHERE table_name = 'circles';
INSERT INTO gpkg_geometry_columns
SELECT '{NAME}', column_name, geometry_type_name, srs_id, z, m
FROM gpkg_geometry_columns WHERE table_name = 'circles';
"""
ADD_STYLE = f"""INSERT INTO layer_styles (
    f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault
) VALUES ('', '', '{NAME}', 'geom', 'geoconf', ?, 1)"""


def fields(placed_fields: Sequence[str]) -> list[str]:
    """Those of `placed`, then the circle's. An input column that has the name of one of those is renamed."""
    taken = {name.lower() for name in placed_fields}
    names = []
    for name in placed_fields:
        if name.lower() in CIRCLE_FIELDS:
            while name.lower() in taken:
                name = f"input_{name}"
        names.append(name)
    return [*names, *CIRCLE_FIELDS]


def add(path: Path, placed_fields: Sequence[str], qml: str) -> None:
    """Add the view and its style to a GeoPackage that has `placed` and `circles`. Any failure is an `OSError`."""
    sources = [f"placed.{_quoted(name)}" for name in placed_fields]
    sources += [f"circles.{name}" for name in CIRCLE_FIELDS]
    names = map(_quoted, fields(placed_fields))
    columns = [f"{source} AS {name}" for source, name in zip(sources, names, strict=True)]
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
            database.execute(VIEW.format(columns=", ".join(columns)))
            database.executescript(REGISTER)
            database.execute(ADD_STYLE, [qml])
    except sqlite3.Error as error:
        raise OSError(f"{path.name} could not be written ({error})") from error


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
