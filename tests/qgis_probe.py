"""Runs under QGIS's own Python: opens files as a user would, renders them, and reports as JSON.

usage: qgis_probe.py REQUEST_JSON
The request has `open` (a project, or a list of layer sources) and `views` (png, and optionally box, size and points).
"""

import json
import re
import sys

from qgis import core
from qgis.PyQt.QtCore import QSize


def describe(layer, project):
    node = project.layerTreeRoot().findLayer(layer.id())
    about = {
        "valid": layer.isValid(),
        "crs": layer.crs().authid(),
        "provider": layer.providerType(),
        "visible": node.isVisible(),
    }
    if isinstance(layer, core.QgsVectorLayer):
        about |= {
            "count": layer.featureCount(),
            "legend": legend_of(layer),
            "aliases": {field.name(): field.alias() for field in layer.fields()},
            "indexed": layer.hasSpatialIndex() == core.QgsFeatureSource.SpatialIndexPresent,
            "tip": first_tip_of(layer),
        }
    return about


def legend_of(layer):
    renderer = layer.renderer()
    if not renderer:
        return []
    return [item.label() for item in renderer.legendSymbolItems()]


def first_tip_of(layer):
    first = next(layer.getFeatures(), core.QgsFeature())
    context = layer.createExpressionContext()
    context.setFeature(first)
    return core.QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)


def settings_for(project, view, transform):
    checked = project.layerTreeRoot().checkedLayers()
    settings = core.QgsMapSettings()
    settings.setLayers([layer for layer in checked if layer.isSpatial()])
    settings.setDestinationCrs(project.crs())
    settings.setBackgroundColor(project.backgroundColor())
    settings.setOutputSize(QSize(*view.get("size", (800, 800))))
    if "box" in view:
        box = core.QgsRectangle(*view["box"])
        settings.setExtent(transform.transformBoundingBox(box))
    else:
        settings.setExtent(project.viewSettings().defaultViewExtent())
    context = core.QgsExpressionContext()
    context.appendScope(core.QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    return settings


def render(project, view):
    """Save the picture, and give the pixel of each of the view's points."""
    degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
    transform = core.QgsCoordinateTransform(degrees, project.crs(), project)
    settings = settings_for(project, view, transform)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(view["png"])
    pixels = []
    for point in view.get("points", []):
        pixel = settings.mapToPixel().transform(transform.transform(*point))
        pixels.append([int(pixel.x()), int(pixel.y())])
    return pixels


def opened(sources):
    project = core.QgsProject.instance()
    if isinstance(sources, str):
        assert project.read(sources), project.error()
        return project
    project.setCrs(core.QgsCoordinateReferenceSystem("EPSG:3857"))
    for source in sources:
        name = re.split("[=/]", source)[-1]
        project.addMapLayer(core.QgsVectorLayer(source, name, "ogr"))
    return project


def probe(request):
    messages = []
    log = core.QgsApplication.messageLog()
    log.messageReceived.connect(lambda text, *_: messages.append(text))
    project = opened(request["open"])
    nodes = project.layerTreeRoot().findLayers()
    layers = {node.name(): describe(node.layer(), project) for node in nodes}
    pixels = [render(project, view) for view in request.get("views", [])]
    project.clear()
    return {"layers": layers, "pixels": pixels, "messages": messages}


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    print(json.dumps(probe(json.loads(sys.argv[1]))), flush=True)
    application.exitQgis()
