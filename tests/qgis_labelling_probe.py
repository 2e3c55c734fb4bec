"""Runs under QGIS's own Python: labels a sample with mouse and keys, and reports as JSON.

usage: qgis_labelling_probe.py FILE STEPS_JSON
Each step is the name of a function here, and its arguments. The report has the panel's text after each.
"""

import json
import sys
from types import SimpleNamespace

from qgis import core, gui, utils
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import QEvent, QPoint, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest

application = core.QgsApplication([], True)
application.initQgis()
gui.QgsGui.editorWidgetRegistry().initEditors()
project = core.QgsProject.instance()
window = QtWidgets.QMainWindow()
canvas = gui.QgsMapCanvas()
window.setCentralWidget(canvas)
utils.iface = SimpleNamespace(
    mapCanvas=lambda: canvas, mainWindow=lambda: window, addDockWidget=window.addDockWidget
)
if sys.argv[1].endswith(".qgz"):
    assert project.read(sys.argv[1])
else:
    project.addMapLayer(core.QgsVectorLayer(sys.argv[1], "to_label", "ogr"))
(layer,) = project.mapLayersByName("to_label")
tree = gui.QgsLayerTreeView()
model = core.QgsLayerTreeModel(project.layerTreeRoot())
model.setFlag(core.QgsLayerTreeModel.AllowNodeChangeVisibility)
tree.setModel(model)
dock = QtWidgets.QDockWidget("Layers")
dock.setWidget(tree)
window.addDockWidget(Qt.LeftDockWidgetArea, dock)
canvas.setDestinationCrs(project.crs())
canvas.setLayers(project.layerTreeRoot().checkedLayers())
window.resize(1100, 700)
window.show()


def start(feature_id=None):
    (action,) = layer.actions().actions("Feature" if feature_id else "Layer")
    context = layer.createExpressionContext()
    if feature_id:
        context.setFeature(layer.getFeature(feature_id))
    exec(core.QgsExpression.replaceExpressionText(action.command(), context), {})


def look_at(lon, lat, degrees=0.001):
    box = core.QgsRectangle(lon - degrees, lat - degrees, lon + degrees, lat + degrees)
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, box))
    return canvas.viewport().rect().center()


def click(lon, lat, degrees=0.001):
    QTest.mouseClick(canvas.viewport(), Qt.LeftButton, pos=look_at(lon, lat, degrees))


def send(kind, position):
    event = QMouseEvent(kind, position, Qt.LeftButton, Qt.LeftButton, Qt.NoModifier)
    application.sendEvent(canvas.viewport(), event)


def double_click(lon, lat):
    click(lon, lat)
    send(QEvent.MouseButtonDblClick, look_at(lon, lat))
    send(QEvent.MouseButtonRelease, look_at(lon, lat))


def drag():
    before = canvas.center()
    send(QEvent.MouseButtonPress, QPoint(100, 100))
    send(QEvent.MouseMove, QPoint(200, 200))
    send(QEvent.MouseButtonRelease, QPoint(200, 200))
    assert canvas.center().x() < before.x()


def key(letter):
    QTest.keyClick(canvas, letter)


def button(title):
    (found,) = [b for b in window.findChildren(QtWidgets.QToolButton) if title in b.text()]
    QTest.mouseClick(found, Qt.LeftButton)


def add_point(row_id, lon, lat):
    """What Add Point does after its click: a form for a new feature, with the id typed in."""
    layer.startEditing()
    point = core.QgsGeometry.fromPointXY(core.QgsPointXY(lon, lat))
    form = gui.QgsAttributeForm(layer, core.QgsVectorLayerUtils.createFeature(layer, point))
    form.setMode(gui.QgsAttributeEditorContext.AddFeatureMode)
    form.changeAttribute("id", row_id)
    assert form.save()
    assert layer.commitChanges(), layer.commitErrors()


def screenshot(path):
    table = gui.QgsDualView()
    table.init(layer, canvas)
    table.setView(gui.QgsDualView.AttributeTable)
    table.setAttributeTableConfig(layer.attributeTableConfig())
    below = QtWidgets.QDockWidget("Attribute table")
    below.setWidget(table)
    window.addDockWidget(Qt.BottomDockWidgetArea, below)
    window.resizeDocks([below], [220], Qt.Vertical)
    look_at(3, 47, 4)
    canvas.refresh()
    QTest.qWait(1500)
    window.grab().save(path)


def text_of(name):
    label = window.findChild(QtWidgets.QLabel, name)
    return label and label.text()


def legend_counts():
    counter = core.QgsVectorLayerFeatureCounter(layer)
    counter.run()
    return {name: counter.featureCount(name) for name in ("done", "open", "not_found")}


report = {
    "view_km": project.viewSettings().defaultViewExtent().width() / 1000,
    "layers": {node.name(): node.isVisible() for node in project.layerTreeRoot().findLayers()},
    "queries": [],
}
for name, *arguments in json.loads(sys.argv[2]):
    globals()[name](*arguments)
    QTest.qWait(20)
    report["queries"].append(text_of("query"))
report |= {"progress": text_of("progress"), "legend": legend_counts()}
canvas.stopRendering()
core.QgsApplication.taskManager().cancelAll()
project.clear()
assert text_of("query") is None
print(json.dumps(report), flush=True)
