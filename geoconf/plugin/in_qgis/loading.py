"""Loading a run's layers, with their styles, into a new group of the open project."""

from __future__ import annotations

import html
import xml.etree.ElementTree as ET
import zipfile
from dataclasses import dataclass
from pathlib import Path

from qgis import utils
from qgis.core import (
    QgsLayerTreeGroup,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

# They name the layers of geoconf's own project.
PROJECT_ONLY = ("attributeactions", "attributetableconfig")
RANK = "geoconf/rank"
# QGIS keeps only the C++ half of a post-processor alive.
_placers: list[_Placer] = []


@dataclass(frozen=True)
class ResultLayer:
    """A layer to load. Without a `style`, it has the one stored in its GeoPackage."""

    name: str
    source: str
    is_visible: bool = True
    style: str | None = None


def layers_of(project: Path) -> list[ResultLayer]:
    """The layers that geoconf's own project takes from the GeoPackage beside it, from the top down."""
    with zipfile.ZipFile(project) as archive:
        root = ET.fromstring(archive.read(f"{project.stem}.qgs"))
    elements = {each.findtext("id"): each for each in root.iter("maplayer")}
    shown = []
    for node in root.iterfind("layer-tree-group//layer-tree-layer"):
        file, _, selector = node.attrib["source"].partition("|")
        if not file.endswith(".gpkg"):
            continue
        is_view = "|subset=" in selector
        style = _as_style(elements[node.attrib["id"]]) if is_view else None
        source = f"{project.parent / file}|{selector}"
        shown.append(
            ResultLayer(node.attrib["name"], source, node.get("checked") == "Qt::Checked", style)
        )
    return shown


def _as_style(layer: ET.Element) -> str:
    style = ET.Element("qgis", layer.attrib)
    style.extend(part for part in layer if part.tag not in PROJECT_ONLY)
    return ET.tostring(style, encoding="unicode")


def load_on_completion(
    shown: list[ResultLayer], group: Group, context: QgsProcessingContext
) -> None:
    """Have Processing add the layers to the project when the run, or the model that it is part of,
    has ended.
    """
    for rank, each in enumerate(shown):
        layer = _styled(each)
        layer.setCustomProperty(RANK, rank)
        context.temporaryLayerStore().addMapLayer(layer)
        details = QgsProcessingContext.LayerDetails(each.name, context.project(), each.name)
        details.forceName = True
        _placers.append(_Placer(group, each.is_visible))
        details.setPostProcessor(_placers[-1])
        context.addLayerToLoadOnCompletion(layer.id(), details)


def _styled(shown: ResultLayer) -> QgsVectorLayer:
    layer = QgsVectorLayer(shown.source, shown.name, "ogr")
    if shown.style:
        document = QDomDocument()
        document.setContent(shown.style)
        layer.importNamedStyle(document)
    return layer


class Group:
    """A group that appears with its first layer. Failures stand in its name and in the message bar."""

    def __init__(self, name: str, failures: list[str]) -> None:
        self._name = f"FAILED: {name}" if failures else name
        self._failures = failures
        self._node: QgsLayerTreeGroup | None = None

    def node_in(self, project: QgsProject) -> QgsLayerTreeGroup:
        """Return the group's node in the layer tree, and create it on first use. Call this only
        from the main thread.
        """
        if self._node is None:
            self._node = project.layerTreeRoot().insertGroup(0, self._name)
            if self._failures and utils.iface is not None:
                message = html.escape(" ".join(self._failures))
                utils.iface.messageBar().pushCritical("geoconf failed a check", message)
        return self._node


class _Placer(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, group: Group, is_visible: bool) -> None:
        super().__init__()
        self._group = group
        self._is_visible = is_visible

    def postProcessLayer(
        self, layer: QgsVectorLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        """Move the layer to its place in the group. Layers come in no order."""
        project = context.project()
        loose = project.layerTreeRoot().findLayer(layer.id())
        group = self._group.node_in(project)
        node = group.insertLayer(_place_of(layer, group), layer)
        node.setItemVisibilityChecked(self._is_visible)
        node.setExpanded(False)
        if loose is not None:
            loose.parent().removeChildNode(loose)


def _place_of(layer: QgsVectorLayer, group: QgsLayerTreeGroup) -> int:
    """Return the position in the group that keeps its layers in the order of geoconf's own project."""
    for place, node in enumerate(group.findLayers()):
        if node.layer().customProperty(RANK) > layer.customProperty(RANK):
            return place
    return -1
