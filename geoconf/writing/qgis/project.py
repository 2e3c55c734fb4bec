"""A QGIS project, written as 3.22's XML, which every later version reads. It needs no QGIS."""

import gzip
import math
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from geoconf.geodesy.extent import Box
from geoconf.model.layer import Layer
from geoconf.writing import styles
from geoconf.writing.formats import geojson
from geoconf.writing.qgis import actions, areas, atlas, most_doubtful, row_regions, themes
from geoconf.writing.qgis.elements import add_crs, child, layer_id

# From the top of the map down.
ORDER = (
    areas.RATES,
    "doubtful",
    "findings",
    "unmatched_towns",
    "suggested_centroids",
    "changes",
    "abstained",
    "truth",
    most_doubtful.NAME,
    "placed",
    "candidates",
    "misses",
    "circles",
    row_regions.NAME,
    "zones",
    areas.LOCALES,
)
IS_DOUBTFUL = "zone_status = 'doubtful'"
GEOMETRY_TYPES = {"Point": "Point", "MultiLineString": "Line", "MultiPolygon": "Polygon"}
NO_GEOMETRY = "No geometry"
LAND_FILE = "land.geojson"
STREET_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
STREET_CREDIT = "© OpenStreetMap contributors"
STREET_TERMS = "https://www.openstreetmap.org/copyright"
BOTTOM_RIGHT = "3"
# Closer than this, the coastline is too coarse to trust.
LAND_CLOSEST_SCALE = 400_000

# From a layer's name and fields to its QML.
Styler = Callable[[str, Sequence[str]], ET.Element]

MERCATOR = 3857
DEGREES = 4326
MERCATOR_RADIUS_M = 6_378_137
MERCATOR_LAST_LATITUDE = 85
MARGIN_SHARE = 0.05
# Even a single point gets the margin of a box this wide.
NARROWEST_DEGREES = 0.2


def write(
    package: str, layers: Sequence[Layer], style: Styler, box: Box | None, title: str, path: Path
) -> None:
    """Write a .qgz project that shows these layers and opens zoomed to `box`.

    `package` is the name of the GeoPackage beside it that holds the layers. The project of an audit
    or an apply also gets themes, actions, relations and an atlas.
    """
    by_name = {layer.name: layer for layer in layers}
    has_rows = "placed" in by_name
    crs, corners = initial_view(box or areas.WORLD)
    attached = _attached(by_name, crs) if has_rows else []
    entries = [_entry(layer, f"./{package}|layername={layer.name}") for layer in layers]
    entries += [_entry(layer, f"attachment:{layer.name}.geojson") for layer in attached]
    if has_rows:
        entries += _views(package, by_name)

    project = _Project(title)
    for entry in sorted(entries, key=_depth):
        drawing = style(entry.name, entry.fields)
        if has_rows and "locale" in entry.fields:
            themes.follow_locale(entry.name, drawing)
        project.add_vector(entry.name, entry.source, entry.kind, drawing)
    project.add_streets()
    project.add_land()
    project.zoom_to(crs, corners)
    if has_rows:
        themes.add_locale_variable(project.properties)
        actions.add(project.root, project.layers)
        if most_doubtful.NAME in project.layers:
            most_doubtful.rank(project.layers[most_doubtful.NAME], by_name["placed"].fields())
        themes.add(project.root, project.layers)
        atlas.add(project.root, project.layers, by_name["radii"].fields())
    _save(project.root, attached, path)


class _Entry(NamedTuple):
    """A vector layer of the project."""

    name: str
    source: str
    kind: str
    fields: list[str]


def _entry(layer: Layer, source: str) -> _Entry:
    return _Entry(layer.name, source, _geometry_type(layer), layer.fields())


def _views(package: str, layers: Mapping[str, Layer]) -> Iterator[_Entry]:
    """Yield the layers that are views of `placed`: each row's region, the rows whose zone is
    doubtful, and those with no true point.
    """
    fields = layers["placed"].fields()
    source = f"./{package}|layername={row_regions.NAME}"
    yield _Entry(row_regions.NAME, source, "Polygon", row_regions.fields(fields))
    if "zones" in layers:
        source = f"./{package}|layername=placed|subset={IS_DOUBTFUL}"
        yield _Entry("doubtful", source, "Point", fields)
    if most_doubtful.is_wanted(layers):
        source = f"./{package}|layername=placed|subset={most_doubtful.SUBSET}"
        yield _Entry(most_doubtful.NAME, source, "Point", fields)


def _attached(layers: Mapping[str, Layer], crs: int) -> list[Layer]:
    """Return the layers that are stored inside the .qgz: the locales' boxes and any abstention
    rates.
    """
    last_latitude = MERCATOR_LAST_LATITUDE if crs == MERCATOR else 90
    locales = areas.locales_layer(layers, last_latitude)
    rates = areas.rates_layer(layers)
    return [locales, rates] if rates else [locales]


def _save(root: ET.Element, attached: Sequence[Layer], path: Path) -> None:
    land = gzip.decompress(styles.LAND.read_bytes())
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        tempfile.TemporaryDirectory(prefix="geoconf-") as folder,
    ):
        archive.writestr(f"{path.stem}.qgs", styles.text_of(root))
        archive.writestr(LAND_FILE, land)
        for layer in attached:
            draft = Path(folder, f"{layer.name}.geojson")
            geojson.write(layer, {}, draft)
            archive.write(draft, draft.name)


def _depth(entry: _Entry) -> int:
    if entry.name in ORDER:
        return ORDER.index(entry.name)
    return len(ORDER)


def _geometry_type(layer: Layer) -> str:
    if layer.geometry is None:
        return NO_GEOMETRY
    return GEOMETRY_TYPES[layer.geometry.kind]


class _Project:
    """Builds the project's XML. Layers are added in drawing order, from the top one down."""

    def __init__(self, title: str) -> None:
        self.root = ET.Element("qgis", version="3.22.0", projectname="")
        # XML can hold no control character.
        child(self.root, "title", "".join(filter(str.isprintable, title)))
        self._tree = child(self.root, "layer-tree-group")
        self._layers = child(self.root, "projectlayers")
        self.layers: dict[str, ET.Element] = {}
        self.properties = child(self.root, "properties")
        _add_properties(self.properties)

    def add_vector(self, name: str, source: str, kind: str, style: ET.Element) -> None:
        layer = self._add(name, source, "ogr")
        if kind != NO_GEOMETRY:
            add_crs(child(layer, "srs"), DEGREES)
        layer.attrib.update(style.attrib)
        layer.attrib.update(type="vector", geometry=kind, styleCategories="AllStyleCategories")
        layer.extend(style)

    def add_streets(self) -> None:
        url = quote(STREET_TILES, safe=":/")
        source = f"type=xyz&url={url}&zmax=19&zmin=0"
        layer = self._add(themes.STREETS, source, "wms")
        add_crs(child(layer, "srs"), MERCATOR)
        layer.set("type", "raster")
        child(layer, "attribution", STREET_CREDIT, href=STREET_TERMS)
        child(child(layer, "resourceMetadata"), "rights", STREET_CREDIT)
        # The canvas shows no layer's credit by itself.
        is_drawn = f"array_contains(@map_layer_ids, '{layer_id(themes.STREETS)}')"
        label = child(self.properties, "CopyrightLabel")
        child(label, "Enabled", "true", type="bool")
        child(label, "Label", f"[% if({is_drawn}, '{STREET_CREDIT}', '') %]", type="QString")
        child(label, "Placement", BOTTOM_RIGHT, type="int")

    def add_land(self) -> None:
        # Its style paints the sea, so that the canvas is the colour of land once the layer is out of scale.
        style = styles.style("land")
        style.attrib.update(
            hasScaleBasedVisibilityFlag="1", minScale="0", maxScale=str(LAND_CLOSEST_SCALE)
        )
        self.add_vector(themes.LAND, f"attachment:{LAND_FILE}", "Polygon", style)

    def zoom_to(self, crs: int, corners: Box) -> None:
        add_crs(child(self.root, "projectCrs"), crs)
        canvas = child(self.root, "mapcanvas", name="theMapCanvas")
        extent = child(canvas, "extent")
        add_crs(child(canvas, "destinationsrs"), crs)
        settings = child(self.root, "ProjectViewSettings")
        default = child(settings, "DefaultViewExtent")
        add_crs(default, crs)
        for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True):
            child(extent, tag, str(value))
            default.set(tag, str(value))

    def _add(self, name: str, source: str, provider: str) -> ET.Element:
        key = layer_id(name)
        child(
            self._tree,
            "layer-tree-layer",
            id=key,
            name=name,
            source=source,
            providerKey=provider,
            checked="Qt::Unchecked" if name in themes.OFF_AT_FIRST else "Qt::Checked",
            expanded="1",
        )
        layer = child(self._layers, "maplayer")
        child(layer, "id", key)
        child(layer, "datasource", source)
        child(layer, "layername", name)
        child(layer, "provider", provider)
        # Themes name a style, and the name that QGIS would give depends on its language.
        manager = child(layer, "map-layer-style-manager", current="default")
        child(manager, "map-layer-style", name="default")
        self.layers[name] = layer
        return layer


def _add_properties(properties: ET.Element) -> None:
    child(child(properties, "SpatialRefSys"), "ProjectionsEnabled", "1", type="int")
    child(child(properties, "Paths"), "Absolute", "false", type="bool")
    child(child(properties, "Measure"), "Ellipsoid", "EPSG:7030", type="QString")
    gui = child(properties, "Gui")
    land = styles.palette()["land"].removeprefix("#")
    for part, value in zip(("Red", "Green", "Blue"), bytes.fromhex(land), strict=True):
        child(gui, f"CanvasColor{part}Part", str(value), type="int")
    # QGIS's usual yellow. A project that states none selects in white.
    for part, value in {"Red": 255, "Green": 255, "Blue": 0, "Alpha": 255}.items():
        child(gui, f"SelectionColor{part}Part", str(value), type="int")


def initial_view(box: Box) -> tuple[int, Box]:
    """Return the EPSG code that a project opens in, and the box with a margin in that system.

    It is Web Mercator, where circles are round, unless the data lies too near a pole for it.

    >>> initial_view((0, 80, 20, 88))
    (4326, (-1.0, 79.0, 21.0, 89.0))
    """
    west, south, east, north = _with_margin(_larger_side(box))
    _, lowest, _, highest = box
    if lowest < -MERCATOR_LAST_LATITUDE or highest > MERCATOR_LAST_LATITUDE:
        return DEGREES, (west, south, east, north)
    return MERCATOR, (
        _mercator_metres(west),
        _northing(south),
        _mercator_metres(east),
        _northing(north),
    )


def _larger_side(box: Box) -> Box:
    """Cut a box at the antimeridian and return the wider part, since QGIS does not wrap the world
    round.
    """
    west, south, east, north = box
    if east <= 180:
        return box
    if 180 - west > east - 180:
        return west, south, 180, north
    return -180, south, east - 360, north


def _with_margin(box: Box) -> Box:
    west, south, east, north = box
    size = max(east - west, north - south, NARROWEST_DEGREES)
    margin = MARGIN_SHARE * size
    west = max(west - margin, -180)
    east = min(east + margin, 180)
    return west, south - margin, east, north + margin


def _mercator_metres(degrees: float) -> float:
    return MERCATOR_RADIUS_M * math.radians(degrees)


def _northing(latitude: float) -> float:
    latitude = max(-MERCATOR_LAST_LATITUDE, min(MERCATOR_LAST_LATITUDE, latitude))
    stretched = math.asinh(math.tan(math.radians(latitude)))
    return _mercator_metres(math.degrees(stretched))
