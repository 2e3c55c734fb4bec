"""The files with which a sample is labelled in QGIS: a GeoPackage, and a project that shows it."""

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from geoconf.model.fields import TRUE
from geoconf.model.layer import Layer, point_at, table_layer
from geoconf.writing import styles
from geoconf.writing.folder import Writers

LAYER = "to_label"


def writers(stem: str, sheet: pl.DataFrame) -> Writers:
    """Return a writer for each of the files, by its name."""
    # A number field would keep only the first half of a pasted pair.
    typed = sheet.with_columns(pl.col(TRUE).cast(pl.String))
    layer = table_layer(LAYER, typed, point_at("true"))
    package = f"{stem}.gpkg"
    return {package: partial(_geopackage, layer), f"{stem}.qgz": partial(_project, package, layer)}


def _geopackage(layer: Layer, path: Path) -> None:
    from geoconf.writing.formats import geopackage

    style = styles.text_of(_style(layer.name, layer.fields()))
    geopackage.write([layer], lambda _: style, {}, path)


def _project(package: str, layer: Layer, path: Path) -> None:
    from geoconf.writing.qgis import project

    # It opens on the whole world, since any closer view would come from the pins.
    last_latitude = project.MERCATOR_LAST_LATITUDE
    world = (-180, -last_latitude, 180, last_latitude)
    project.write(package, [layer], _style, world, "Rows to label", path)


def _style(name: str, fields: Sequence[str]) -> ET.Element:
    """Return the layer's QML, with the code that its actions call."""
    style = styles.style(name, fields, label="label")
    script = (styles.FOLDER / "labelling.py").read_text(encoding="utf-8")
    for action in style.iter("actionsetting"):
        action.set("action", f"{script}\n\n{action.attrib['action']}\n")
    return style
