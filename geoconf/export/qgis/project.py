"""A QGIS project, written as 3.22's XML, which every later version reads. It needs no QGIS."""

import gzip
import math
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import pyproj

from geoconf.export import styles
from geoconf.layers.extent import Box
from geoconf.layers.layer import Layer

# From the top of the map down.
ORDER = ("suggested_centroids", "changes", "abstained", "truth", "placed", "candidates", "misses", "circles")
GEOMETRY_TYPES = {"Point": "Point", "MultiLineString": "Line", "MultiPolygon": "Polygon"}
STREET_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
MERCATOR, DEGREES = 3857, 4326
# Closer than this, the coastline is too coarse to trust.
LAND_CLOSEST_SCALE = 400_000


def write(
    package: str, layers: Sequence[Layer], qml: Mapping[str, str], box: Box | None, title: str, path: Path
) -> None:
    project = _Project(title)
    for layer in sorted(layers, key=lambda layer: ORDER.index(layer.name) if layer.name in ORDER else len(ORDER)):
        kind = GEOMETRY_TYPES[layer.geometry.kind] if layer.geometry else "No geometry"
        project.add_vector(layer.name, f"./{package}|layername={layer.name}", kind, ET.fromstring(qml[layer.name]))
    source = f"type=xyz&url={quote(STREET_TILES, safe=':/')}&zmax=19&zmin=0"
    project.add("OpenStreetMap", source, "wms", MERCATOR, visible=False).set("type", "raster")
    # Its style paints the sea, so that the canvas is the colour of land once the layer is out of scale.
    land = styles.style("land")
    land.attrib |= {"hasScaleBasedVisibilityFlag": "1", "minScale": "0", "maxScale": str(LAND_CLOSEST_SCALE)}
    project.add_vector("Land (Natural Earth)", "attachment:land.geojson", "Polygon", land)
    project.zoom_to(box or (-180, -60, 180, 75))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(f"{path.stem}.qgs", styles.text_of(project.root))
        archive.writestr("land.geojson", gzip.decompress(styles.LAND.read_bytes()))


class _Project:
    def __init__(self, title: str) -> None:
        self.root = ET.Element("qgis", version="3.22.0", projectname="")
        _child(self.root, "title", "".join(filter(str.isprintable, title)))
        self._tree = _child(self.root, "layer-tree-group")
        self._layers = _child(self.root, "projectlayers")
        properties = _child(self.root, "properties")
        _child(_child(properties, "SpatialRefSys"), "ProjectionsEnabled", "1", type="int")
        _child(_child(properties, "Paths"), "Absolute", "false", type="bool")
        _child(_child(properties, "Measure"), "Ellipsoid", "EPSG:7030", type="QString")
        colours = _child(properties, "Gui")
        for part, value in zip(("Red", "Green", "Blue"), bytes.fromhex(styles.palette()["land"][1:]), strict=True):
            _child(colours, f"CanvasColor{part}Part", str(value), type="int")

    def add(self, name: str, source: str, provider: str, crs: int | None, visible: bool = True) -> ET.Element:
        key = "geoconf_layer_" + name.split()[0]
        checked = "Qt::Checked" if visible else "Qt::Unchecked"
        _child(
            self._tree,
            "layer-tree-layer",
            id=key,
            name=name,
            source=source,
            providerKey=provider,
            checked=checked,
            expanded="1",
        )
        layer = _child(self._layers, "maplayer")
        for tag, text in (("id", key), ("datasource", source), ("layername", name), ("provider", provider)):
            _child(layer, tag, text)
        if crs:
            _add_crs(_child(layer, "srs"), crs)
        return layer

    def add_vector(self, name: str, source: str, kind: str, style: ET.Element) -> None:
        layer = self.add(name, source, "ogr", None if kind == "No geometry" else DEGREES)
        layer.attrib |= style.attrib | {
            "type": "vector",
            "geometry": kind,
            "styleCategories": "AllStyleCategories",
        }
        layer.extend(style)

    def zoom_to(self, box: Box) -> None:
        """In Web Mercator, where circles are round, unless the data lies too near a pole for it."""
        west, south, east, north = box
        if east > 180:  # QGIS does not wrap the world round
            west, east = (west, 180) if 180 - west > east - 180 else (-180, east - 360)
        margin = 0.05 * max(east - west, north - south, 0.2)
        crs = DEGREES if south < -85 or north > 85 else MERCATOR
        corners = [max(west - margin, -180), south - margin, min(east + margin, 180), north + margin]
        if crs == MERCATOR:
            corners[1::2] = (
                math.degrees(math.asinh(math.tan(math.radians(max(-85, min(85, y)))))) for y in corners[1::2]
            )
            corners = [6_378_137 * math.radians(degrees) for degrees in corners]
        _add_crs(_child(self.root, "projectCrs"), crs)
        canvas = _child(self.root, "mapcanvas", name="theMapCanvas")
        extent = _child(canvas, "extent")
        _add_crs(_child(canvas, "destinationsrs"), crs)
        view = _child(_child(self.root, "ProjectViewSettings"), "DefaultViewExtent")
        _add_crs(view, crs)
        for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True):
            _child(extent, tag, str(value))
            view.set(tag, str(value))


def _add_crs(parent: ET.Element, code: int) -> None:
    system = _child(parent, "spatialrefsys")
    _child(system, "wkt", pyproj.CRS.from_epsg(code).to_wkt())
    _child(system, "authid", f"EPSG:{code}")


def _child(parent: ET.Element, tag: str, text: str | None = None, /, **attributes: str) -> ET.Element:
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element
