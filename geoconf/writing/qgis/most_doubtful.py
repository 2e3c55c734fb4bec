"""The project's view of the rows that have no true point, whose table puts the most doubtful first."""

import xml.etree.ElementTree as ET
from collections.abc import Collection, Mapping

import polars as pl

from geoconf.model.fields import GAP, SECOND
from geoconf.model.layer import Layer

NAME = "most_doubtful"
SUBSET = "error_m IS NULL"
DESCENDING = "1"


def is_wanted(layers: Mapping[str, Layer]) -> bool:
    """Return whether some rows have no true point, and a gap or a radius of their own to rank them by."""
    placed = layers["placed"]
    if "max_radius_m" not in layers["radii"].fields():
        return False
    unlabelled = (part.select(pl.col("error_m").is_null().any()) for part in placed.parts())
    return any(part.collect().item() for part in unlabelled)


def rank(layer: ET.Element, fields: Collection[str]) -> None:
    """Sort the layer's attribute table, and keep the style's rules for the field that it is sorted by.

    The layer must have its actions, which come with the table's settings.
    """
    field = _ranking_field(fields)
    for table in layer.iter("attributetableconfig"):
        table.attrib.update(sortExpression=f'"{field}"', sortOrder=DESCENDING)
        # Straight after the buttons.
        column = ET.Element("column", type="field", name=field, hidden="0", width="-1")
        table[0].insert(1, column)
    for rules in layer.iter("rules"):
        rules[:] = [rule for rule in rules if rule.attrib["key"].startswith(field)]


def _ranking_field(fields: Collection[str]) -> str:
    return GAP if {GAP, *SECOND}.issubset(fields) else "radius_m"
