"""The project's print atlas: the A4 layout in styles/atlas.qpt, with a page for each locale."""

import xml.etree.ElementTree as ET
from collections.abc import Collection

from geoconf.writing import styles
from geoconf.writing.qgis import areas, themes
from geoconf.writing.qgis.elements import MapLayers, child, layer_id

NOT_IN_LEGEND = (*themes.OFF_AT_FIRST, themes.LAND, areas.RATES)


def add(root: ET.Element, layers: MapLayers, radii_fields: Collection[str]) -> None:
    """Add the atlas layout to the project of an audit or an apply."""
    layout = ET.parse(styles.FOLDER / "atlas.qpt").getroot()
    child(root, "Layouts").append(layout)
    for legend in layout.iter("layer-tree-group"):
        _fill_legend(legend, layers)
    if "max_radius_m" in radii_fields:
        for column in layout.iterfind(".//column[@heading='Radius']"):
            column.set("heading", "Typical radius")


def _fill_legend(legend: ET.Element, layers: MapLayers) -> None:
    """Add the layers that the atlas draws to its legend, showing their symbols without the layers'
    names.
    """
    for name, layer in layers.items():
        if name in NOT_IN_LEGEND or layer.find("renderer-v2") is None:
            continue
        node = child(legend, "layer-tree-layer", id=layer_id(name), name=name)
        node.set("checked", "Qt::Checked")
        child(child(node, "customproperties"), "property", key="legend/title-style", value="hidden")
