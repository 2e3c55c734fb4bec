"""A GeoPackage view that gives each placed row its region. It stores no rows."""

from collections.abc import Sequence
from pathlib import Path

from geoconf.model.cells import quoted
from geoconf.writing.formats.geopackage.database import add_style, opened

NAME = "row_regions"
CIRCLE_FIELD = "coverage"
VIEW = f"""CREATE VIEW {NAME} AS SELECT placed.fid AS fid, circles.geom AS geom, {{columns}}
FROM placed LEFT JOIN circles ON circles.center_id = placed.center_id AND circles.level_no = 1
AND circles.resolved_lat = placed.resolved_lat AND circles.resolved_lon = placed.resolved_lon"""
REGISTER = f"""INSERT INTO gpkg_contents (table_name, data_type, identifier, min_x, min_y, max_x, max_y, srs_id)
SELECT '{NAME}', data_type, '{NAME}', min_x, min_y, max_x, max_y, srs_id
FROM gpkg_contents WHERE table_name = 'circles'"""
REGISTER_GEOMETRY = f"""INSERT INTO gpkg_geometry_columns
SELECT '{NAME}', column_name, geometry_type_name, srs_id, z, m
FROM gpkg_geometry_columns WHERE table_name = 'circles'"""


def fields(placed_fields: Sequence[str]) -> list[str]:
    """Return the view's fields: those of `placed`, then the circle's coverage. An input column of
    that name gets the prefix `input_`.
    """
    taken = {name.lower() for name in placed_fields}
    names = []
    for name in placed_fields:
        if name.lower() == CIRCLE_FIELD:
            while name.lower() in taken:
                name = f"input_{name}"
        names.append(name)
    return [*names, CIRCLE_FIELD]


def add(path: Path, placed_fields: Sequence[str], qml: str) -> None:
    """Add the view and its style to a GeoPackage that has `placed` and `circles`. Any failure is an `OSError`."""
    sources = [f"placed.{quoted(name)}" for name in placed_fields]
    sources.append(f"circles.{CIRCLE_FIELD}")
    names = map(quoted, fields(placed_fields))
    columns = [f"{source} AS {name}" for source, name in zip(sources, names, strict=True)]
    with opened(path) as database:
        database.run(VIEW.format(columns=", ".join(columns)))
        database.run(REGISTER)
        database.run(REGISTER_GEOMETRY)
        add_style(database, NAME, qml, is_spatial=True)
