"""True points that were given as lines or polygons."""

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.reading.containers.table import Table
from geoconf.reading.roles.points import Point

WKT_SHAPE = r"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?(?:LINESTRING|POLYGON)\b"
NOTICE = (
    "The truth holds polygons or lines. Each was reduced to one point on it, so a pin that lies "
    "inside its true shape still has an error, and the radii reach that point."
)


def shape_notices(table: Table, true: Point | None) -> list[str]:
    """Say so if the table's true point stands for a shape."""
    if true is None:
        return []
    if true.in_one_cell:
        cells = as_text(table.sample[INPUT + true.lat])
        has_shapes = cells.str.contains(WKT_SHAPE).any()
    else:
        has_shapes = true.lat.removesuffix("_lat") in table.shaped
    return [NOTICE] if has_shapes else []
