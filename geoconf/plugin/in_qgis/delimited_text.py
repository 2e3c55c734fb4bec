"""Recovering a CSV file's own rows and cells from a QGIS delimited-text layer, which drops some and
retypes others.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from qgis import core

PROVIDER = "delimitedtext"
GEOMETRY_SETTINGS = "xField|yField|wktField|geomType"
TYPE_SETTINGS = "detectTypes|field|subset"


def layer_behind(value: Any, context: core.QgsProcessingContext) -> core.QgsVectorLayer | None:
    """The layer that a parameter's value stands for, if it is delimited text."""
    if isinstance(value, core.QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    if isinstance(value, str):
        value = core.QgsProcessingUtils.mapLayerFromString(value, context)
    is_text = isinstance(value, core.QgsVectorLayer) and value.providerType() == PROVIDER
    return value if is_text else None


def refuse_lost_rows(layer: core.QgsVectorLayer) -> None:
    """Raise an error if QGIS dropped rows whose coordinates read like `NA`. Those are abstentions,
    and must be counted.
    """
    n_lines = _reopened(layer, f"{GEOMETRY_SETTINGS}|subset", "geomType=none").featureCount()
    n_lost = n_lines - as_written(layer).featureCount()
    if n_lost > 0:
        raise core.QgsProcessingException(
            f"QGIS left {n_lost:,} of the file's rows out of {layer.name()}, as it cannot read their "
            "coordinates. Choose the file itself with the … button, or load it with no geometry."
        )


def as_written(layer: core.QgsVectorLayer) -> core.QgsVectorLayer:
    """Reopen the layer unfiltered and with every cell as text, so that the id `007` is not 7.
    Feature ids stay the same.
    """
    return _reopened(layer, TYPE_SETTINGS, "detectTypes=no")


def restored_fields(verbatim: core.QgsVectorLayer, shown: core.QgsFields) -> core.QgsFields:
    """The file's fields as text, then the joined and virtual ones, which QGIS lists last."""
    fields = core.QgsFields(verbatim.fields())
    for field in shown.toList()[len(fields) :]:
        fields.append(field)
    return fields


def restored(verbatim: core.QgsVectorLayer, features: Iterator[Any]) -> Iterator[Any]:
    """These features in the file's order, with its own cells as they were written."""
    n_own = len(verbatim.fields())
    further_cells = {feature.id(): feature.attributes()[n_own:] for feature in features}
    for feature in verbatim.getFeatures():
        if feature.id() in further_cells:
            feature.setAttributes(feature.attributes() + further_cells[feature.id()])
            yield feature


def _reopened(layer: core.QgsVectorLayer, without: str, setting: str) -> core.QgsVectorLayer:
    uri = re.sub(f"(?<=[?&])({without})=[^&]*", "", layer.source())
    separator = "&" if "?" in uri else "?"
    options = core.QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return core.QgsVectorLayer(uri + separator + setting, "", PROVIDER, options)
