"""Choosing the files to write for a set of layers and the formats that the user asked for."""

import xml.etree.ElementTree as ET
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from geoconf.formats import GEOPACKAGE, LAYER_FORMATS, PAGE, Format
from geoconf.geodesy.extent import Box
from geoconf.model.layer import Layer
from geoconf.options import Output
from geoconf.writing import styles
from geoconf.writing.folder import Writers, text_file
from geoconf.writing.formats import IMPORTING, driver_of
from geoconf.writing.web.map.content import MapContent

if TYPE_CHECKING:
    import folium


def import_writers(output: Output) -> None:
    """Load the libraries that these formats need. It takes half a second, which other work can share."""
    for file_format in LAYER_FORMATS:
        if file_format.name in output.formats:
            driver_of(file_format)
    if PAGE in output.formats:
        with IMPORTING:
            import_module("geoconf.writing.web.map.page")


@dataclass(frozen=True)
class Dataset:
    """A run's layers, with what a map or a QGIS project needs to show them."""

    stem: str
    page_name: str
    title: str
    layers: Sequence[Layer]
    box: Callable[[], Box | None]
    # Without it, there is no map and no page is written.
    map_content: Callable[[Output], MapContent] | None = None
    levels: Sequence[str] = ()
    # The column of queries, which names a row in a map tip.
    label: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)

    def writers(self, output: Output) -> Writers:
        """Return a function to write each file, by the file's name. The slowest files come first."""
        formats = [each for each in LAYER_FORMATS if each.name in output.formats]
        writers: Writers = {}
        if GEOPACKAGE in formats:
            writers[self._package_name] = self._geopackage
        if PAGE in output.formats and self.map_content:
            writers[self.page_name] = text_file(partial(self._page, output))
        for layer, file_format in product(self.layers, formats):
            if not file_format.is_single_file and (layer.geometry or file_format.has_tables):
                writers |= self._writers_of(layer, file_format)
        if GEOPACKAGE in formats:
            writers[f"{self.stem}.qgz"] = self._project
        return writers

    def map(self, output: Output) -> "folium.Map":
        """Build the offline web map of these layers."""
        assert self.map_content is not None
        with IMPORTING:
            from geoconf.writing.web.map.page import folium_map
        return folium_map(self.map_content(output), output)

    def _writers_of(self, layer: Layer, file_format: Format) -> Writers:
        def write(path: Path) -> None:
            driver_of(file_format).write(layer, self.metadata, path)

        writers: Writers = {file_format.file_name(layer.name): write}
        if file_format.has_qml:
            writers[f"{layer.name}.qml"] = text_file(partial(self._qml_of, layer))
        return writers

    @property
    def _package_name(self) -> str:
        return f"{self.stem}.{GEOPACKAGE.name}"

    def _qml_of(self, layer: Layer) -> str:
        return styles.text_of(self._style(layer.name, layer.fields()))

    def _style(self, name: str, fields: Sequence[str]) -> ET.Element:
        return styles.style(name, fields, self.levels, self.label)

    def _page(self, output: Output) -> str:
        document = self.map(output).get_root()
        return str(document.render())

    def _geopackage(self, path: Path) -> None:
        with IMPORTING:
            from geoconf.writing.formats import geopackage
            from geoconf.writing.qgis import row_regions
        geopackage.write(self.layers, self._qml_of, self.metadata, path)
        for layer in self.layers:
            if layer.name == "placed":
                fields = layer.fields()
                style = self._style(row_regions.NAME, row_regions.fields(fields))
                row_regions.add(path, fields, styles.text_of(style))

    def _project(self, path: Path) -> None:
        with IMPORTING:
            from geoconf.writing.qgis import project as qgis
        qgis.write(self._package_name, self.layers, self._style, self.box(), self.title, path)
