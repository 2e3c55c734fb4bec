"""Runs under QGIS's own Python: opens files as a user would, renders them, and reports as JSON.

usage: qgis_probe.py REQUEST_JSON
The request has `open` (a project, or a list of layer sources) and `views` (png, and optionally box, size and points).
A view may first apply a `theme`, set a `locale`, `select` circles or `click` an action,
and may ask for an `atlas` page, or the ids in a layer's attribute `table`, instead.
"""

import json
import re
import sys
from types import SimpleNamespace

from qgis import core, gui, utils
from qgis.PyQt.QtCore import QSize


def describe(layer, project):
    node = project.layerTreeRoot().findLayer(layer.id())
    about = {
        "valid": layer.isValid(),
        "crs": layer.crs().authid(),
        "provider": layer.providerType(),
        "visible": node.isVisible(),
        "rights": layer.metadata().rights(),
    }
    if isinstance(layer, core.QgsVectorLayer):
        about |= {
            "count": layer.featureCount(),
            "legend": legend_of(layer),
            "aliases": {field.name(): field.alias() for field in layer.fields()},
            "indexed": layer.hasSpatialIndex() == core.QgsFeatureSource.SpatialIndexPresent,
            "tip": for_first_feature(layer, layer.mapTipTemplate()),
            "title": for_first_feature(layer, f"[% {layer.displayExpression()} %]"),
            "columns": columns_of(layer),
            "related": related_to_first(layer, project),
        }
    return about


def columns_of(layer):
    """In the order of the attribute table."""
    table = layer.attributeTableConfig()
    table.update(layer.fields())
    return [column.name for column in table.columns()]


def legend_of(layer):
    renderer = layer.renderer()
    if not renderer:
        return []
    return [item.label() for item in renderer.legendSymbolItems()]


def related_to_first(layer, project):
    first = next(layer.getFeatures(), core.QgsFeature())
    relations = project.relationManager().referencedRelations(layer)
    if not (relations and first.isValid()):
        return []
    return [row["row_no"] for row in relations[0].getRelatedFeatures(first)]


def for_first_feature(layer, template, where="TRUE"):
    first = next(layer.getFeatures(where), core.QgsFeature())
    context = layer.createExpressionContext()
    context.setFeature(first)
    return core.QgsExpression.replaceExpressionText(template, context)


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
    context = project.createExpressionContext()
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


def click(project, name, where):
    """Run a layer's first action on a feature. Gives what is then selected, and the view in degrees."""
    canvas = gui.QgsMapCanvas()
    canvas.setDestinationCrs(project.crs())
    utils.iface = SimpleNamespace(mapCanvas=lambda: canvas)
    (layer,) = project.mapLayersByName(name)
    action = layer.actions().defaultAction("Canvas")
    code = for_first_feature(layer, action.command(), where)
    exec(code, {})
    selected = {}
    for other in project.mapLayers().values():
        if isinstance(other, core.QgsVectorLayer) and other.selectedFeatureCount():
            selected[other.name()] = other.selectedFeatureCount()
    box = canvas.mapSettings().outputExtentToLayerExtent(layer, canvas.extent())
    corners = [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()]
    return {"selected": selected, "box": corners, "call": code.splitlines()[-1]}


def print_page(project, locale, png):
    """Save a locale's page of the atlas. Gives the number of pages, and the lines of its table."""
    layout = project.layoutManager().layoutByName("Locales")
    atlas = layout.atlas()
    atlas.beginRender()
    names = [atlas.nameForPage(page) for page in range(atlas.count())]
    atlas.seekTo(names.index(locale))
    core.QgsLayoutExporter(layout).renderPageToImage(0, QSize(), 96).save(png)
    table = layout.multiFrames()[0].contents()
    across = layout.itemById("rows across").currentText()
    title = layout.itemById("title").currentText()
    atlas.endRender()
    return {"locales": names, "table": table, "across": across, "title": title}


def ids_in_table(project, name):
    """In the order in which the attribute table opens."""
    (layer,) = project.mapLayersByName(name)
    canvas = gui.QgsMapCanvas()
    table = gui.QgsDualView()
    table.init(layer, canvas)
    table.setAttributeTableConfig(layer.attributeTableConfig())
    model = table.tableView().model()
    role = gui.QgsAttributeTableModel.FeatureIdRole
    numbers = [model.index(row, 0).data(role) for row in range(model.rowCount())]
    return [layer.getFeature(number)["id"] for number in numbers]


def act(project, view):
    if "theme" in view:
        tree = project.layerTreeRoot()
        model = core.QgsLayerTreeModel(tree)
        project.mapThemeCollection().applyTheme(view["theme"], tree, model)
    if "locale" in view:
        core.QgsExpressionContextUtils.setProjectVariable(project, "geoconf_locale", view["locale"])
    if "select" in view:
        project.mapLayersByName("circles")[0].selectByExpression(view["select"])
    if "click" in view:
        return click(project, *view["click"])
    if "table" in view:
        return ids_in_table(project, view["table"])
    if "atlas" in view:
        return print_page(project, view["atlas"], view["png"])
    return render(project, view)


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
    views = [act(project, view) for view in request.get("views", [])]
    selection = project.selectionColor().name()
    project.clear()
    return {"layers": layers, "views": views, "messages": messages, "selection": selection}


if __name__ == "__main__":
    application = core.QgsApplication([], True)
    application.initQgis()
    print(json.dumps(probe(json.loads(sys.argv[1]))), flush=True)
    application.exitQgis()
