"""The files with which a sample is labelled in QGIS."""

from functools import partial
from pathlib import Path

import polars as pl

from geoconf.model.layer import point_at, table_layer
from geoconf.writing import styles
from geoconf.writing.folder import Writers

LAYER = "to_label"


def writers(stem: str, sheet: pl.DataFrame) -> Writers:
    """Return a writer for each of the files, by its name."""
    return {f"{stem}.gpkg": partial(_geopackage, sheet)}


def _geopackage(sheet: pl.DataFrame, path: Path) -> None:
    from geoconf.writing.formats import geopackage

    layer = table_layer(LAYER, sheet, point_at("true"))
    style = styles.style(LAYER, layer.fields(), label="label")
    geopackage.write([layer], lambda _: styles.text_of(style), {}, path)
