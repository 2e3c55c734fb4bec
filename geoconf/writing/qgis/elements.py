"""The pieces of XML that every part of a QGIS project uses."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping

import pyproj


def child(
    parent: ET.Element, tag: str, text: str | None = None, /, **attributes: str
) -> ET.Element:
    """Append an element, and return it."""
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element


def add_crs(parent: ET.Element, code: int) -> None:
    """Append the coordinate reference system that has this EPSG code."""
    system = child(parent, "spatialrefsys")
    child(system, "wkt", pyproj.CRS.from_epsg(code).to_wkt())
    child(system, "authid", f"EPSG:{code}")


def layer_id(name: str) -> str:
    """Return the id by which the project's XML refers to a layer."""
    return "geoconf_layer_" + name.split()[0]


# Each layer's `maplayer` element by its name, from the top of the map down.
MapLayers = Mapping[str, ET.Element]
