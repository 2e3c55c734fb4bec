"""A run's zones in the forms that results are written in: a printed table, zones.csv and a layer of shapes."""

from functools import partial

import polars as pl

from geoconf.arrays import Geometries
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.model.layer import Geometry, Layer, table_layer
from geoconf.model.report import Cell, Line, Report
from geoconf.sharing.personal import is_personal
from geoconf.zones.summary import HEADERS, ZoneSummary, printed


def zones_report(summary: ZoneSummary) -> Report:
    """The measured error by distance from an edge."""
    lines = []
    for line in summary.classes:
        tier = "a tier" if is_personal(line["zone_tier"]) else line["zone_tier"].strip("()")
        names = [Cell(line["locale"]), Cell(line["group_name"], aside=tier or None)]
        lines.append(Line(line["locale"], [*names, *map(Cell, printed(line))], line["n_rows"]))
    return Report(
        title="Zones",
        facts=[summary.headline],
        headers=["Locale", "Group", *HEADERS],
        lines=lines,
        key=summary.key,
        table_file="summary.json",
        wordy=frozenset({0, 1, 2, 3, 7}),
    )


def in_use(counts: Layer) -> pl.DataFrame:
    """The lines of zones.csv whose zone holds a pin or a possible row."""
    has_rows = pl.col("n_pins") + pl.col("n_possible") > 0
    return pl.concat(counts.frames()).drop_nulls("zone").filter(has_rows)


def zones_layer(counts: Layer, polygons: Polygons) -> Layer:
    """The zones in use, from the table of zones.csv."""
    geometry = Geometry("MultiPolygon", partial(_shapes, polygons))
    return table_layer("zones", in_use(counts), geometry)


def shapes_named(polygons: Polygons, names: pl.Series) -> Geometries:
    """The shape of each of these zones."""
    positions = names.cast(pl.Enum(polygons.names)).to_physical()
    return polygons.shapes.take(positions.to_numpy())


def _shapes(polygons: Polygons, zones: pl.DataFrame) -> Shapes:
    return Shapes.of_polygons(shapes_named(polygons, zones["zone"]))
