"""A QGIS project, written as 3.22's XML, which every later version reads. It needs no QGIS."""

import gzip
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import pyproj

from geoconf.export import styles
from geoconf.export.qgis.view import DEGREES, MERCATOR, view_of
from geoconf.layers.extent import Box
from geoconf.layers.layer import Layer

# From the top of the map down.
ORDER = (
    "findings",
    "unmatched_towns",
    "suggested_centroids",
    "changes",
    "abstained",
    "truth",
    "placed",
    "candidates",
    "misses",
    "circles",
    "zones",
)
# A view of `placed`, which lies on top where there is a style for it.
DOUBTFUL = "doubtful"
IS_DOUBTFUL = "zone_status = 'doubtful'"
GEOMETRY_TYPES = {"Point": "Point", "MultiLineString": "Line", "MultiPolygon": "Polygon"}
NO_GEOMETRY = "No geometry"
LAND_FILE = "land.geojson"
WORLD = (-180, -60, 180, 75)
STREET_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
# Closer than this, the coastline is too coarse to trust.
LAND_CLOSEST_SCALE = 400_000


def write(
    package: str,
    layers: Sequence[Layer],
    qml: Mapping[str, str],
    box: Box | None,
    title: str,
    path: Path,
) -> None:
    """A project of these layers, which lie in the GeoPackage of this name beside it, zoomed to the box."""
    project = _Project(title)
    if DOUBTFUL in qml:
        source = f"./{package}|layername=placed|subset={IS_DOUBTFUL}"
        project.add_vector(DOUBTFUL, source, "Point", ET.fromstring(qml[DOUBTFUL]))
    for layer in sorted(layers, key=_depth):
        source = f"./{package}|layername={layer.name}"
        style = ET.fromstring(qml[layer.name])
        project.add_vector(layer.name, source, _geometry_type(layer), style)
    project.add_streets()
    project.add_land()
    project.zoom_to(box or WORLD)
    land = gzip.decompress(styles.LAND.read_bytes())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(f"{path.stem}.qgs", styles.text_of(project.root))
        archive.writestr(LAND_FILE, land)


def _depth(layer: Layer) -> int:
    if layer.name in ORDER:
        return ORDER.index(layer.name)
    return len(ORDER)


def _geometry_type(layer: Layer) -> str:
    if layer.geometry is None:
        return NO_GEOMETRY
    return GEOMETRY_TYPES[layer.geometry.kind]


class _Project:
    """The XML, built from the top layer down."""

    def __init__(self, title: str) -> None:
        self.root = ET.Element("qgis", version="3.22.0", projectname="")
        # XML can hold no control character.
        _child(self.root, "title", "".join(filter(str.isprintable, title)))
        self._tree = _child(self.root, "layer-tree-group")
        self._layers = _child(self.root, "projectlayers")
        _add_properties(self.root)

    def add_vector(self, name: str, source: str, kind: str, style: ET.Element) -> None:
        layer = self._add(name, source, "ogr")
        if kind != NO_GEOMETRY:
            _add_crs(_child(layer, "srs"), DEGREES)
        layer.attrib.update(style.attrib)
        layer.attrib.update(type="vector", geometry=kind, styleCategories="AllStyleCategories")
        layer.extend(style)

    def add_streets(self) -> None:
        url = quote(STREET_TILES, safe=":/")
        source = f"type=xyz&url={url}&zmax=19&zmin=0"
        layer = self._add("OpenStreetMap", source, "wms", visible=False)
        _add_crs(_child(layer, "srs"), MERCATOR)
        layer.set("type", "raster")

    def add_land(self) -> None:
        # Its style paints the sea, so that the canvas is the colour of land once the layer is out of scale.
        style = styles.style("land")
        style.attrib.update(
            hasScaleBasedVisibilityFlag="1", minScale="0", maxScale=str(LAND_CLOSEST_SCALE)
        )
        self.add_vector("Land (Natural Earth)", f"attachment:{LAND_FILE}", "Polygon", style)

    def zoom_to(self, box: Box) -> None:
        crs, corners = view_of(box)
        _add_crs(_child(self.root, "projectCrs"), crs)
        canvas = _child(self.root, "mapcanvas", name="theMapCanvas")
        extent = _child(canvas, "extent")
        _add_crs(_child(canvas, "destinationsrs"), crs)
        settings = _child(self.root, "ProjectViewSettings")
        default = _child(settings, "DefaultViewExtent")
        _add_crs(default, crs)
        for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True):
            _child(extent, tag, str(value))
            default.set(tag, str(value))

    def _add(self, name: str, source: str, provider: str, visible: bool = True) -> ET.Element:
        key = "geoconf_layer_" + name.split()[0]
        _child(
            self._tree,
            "layer-tree-layer",
            id=key,
            name=name,
            source=source,
            providerKey=provider,
            checked="Qt::Checked" if visible else "Qt::Unchecked",
            expanded="1",
        )
        layer = _child(self._layers, "maplayer")
        _child(layer, "id", key)
        _child(layer, "datasource", source)
        _child(layer, "layername", name)
        _child(layer, "provider", provider)
        return layer


def _add_properties(root: ET.Element) -> None:
    properties = _child(root, "properties")
    _child(_child(properties, "SpatialRefSys"), "ProjectionsEnabled", "1", type="int")
    _child(_child(properties, "Paths"), "Absolute", "false", type="bool")
    _child(_child(properties, "Measure"), "Ellipsoid", "EPSG:7030", type="QString")
    gui = _child(properties, "Gui")
    land = styles.palette()["land"].removeprefix("#")
    for part, value in zip(("Red", "Green", "Blue"), bytes.fromhex(land), strict=True):
        _child(gui, f"CanvasColor{part}Part", str(value), type="int")


def _add_crs(parent: ET.Element, code: int) -> None:
    system = _child(parent, "spatialrefsys")
    _child(system, "wkt", pyproj.CRS.from_epsg(code).to_wkt())
    _child(system, "authid", f"EPSG:{code}")


def _child(
    parent: ET.Element, tag: str, text: str | None = None, /, **attributes: str
) -> ET.Element:
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element
