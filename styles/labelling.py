"""The code of to_label's actions: a panel that shows one row, and a map tool that takes its true point.

It runs in QGIS, and is told only a layer's id and a feature's number. QGIS runs every action in one
namespace, hence the prefixes.
"""

from qgis import core, gui, utils
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt

# From further out, one pixel is over five metres wide.
GEOCONF_PICKING_SCALE = 20_000


class GeoconfSheet:
    """The layer as rows in the order of the sheet. A row is all the features that stand for it: its
    repeats, and any point that was added with its id.
    """

    def __init__(self, layer):
        self.layer = layer

    def rows(self):
        rows, by_id = {}, {}
        for line in sorted(self.layer.getFeatures(), key=core.QgsFeature.id):
            if line["sample_id"]:
                row = rows.setdefault(line["sample_id"], [])
                row.append(line)
                by_id[str(line["id"])] = row
        for added in self.layer.getFeatures("coalesce(sample_id, '') = ''"):
            by_id.get(str(added["id"]), []).append(added)
        return rows

    @staticmethod
    def state(row):
        if any(line["not_found"] for line in row):
            return "not found"
        if any(line.hasGeometry() or line["true_lat"] != core.NULL for line in row):
            return "done"
        return "open"

    def save(self, key, point, not_found):
        """Replace a row's answer, in the file. Returns QGIS's errors, if it could not."""
        layer = self.layer
        was_editing = layer.isEditable()
        if not (was_editing or layer.startEditing()):
            return ["The layer is read-only."]
        cells = {"true_lat": core.NULL, "true_lon": core.NULL, "not_found": not_found or core.NULL}
        for line in self.rows()[key]:
            layer.changeGeometry(line.id(), point)
            for name, value in cells.items():
                layer.changeAttributeValue(line.id(), layer.fields().indexOf(name), value)
        if layer.commitChanges(stopEditing=not was_editing):
            return []
        return layer.commitErrors()


class GeoconfClickTool(gui.QgsMapTool):
    """Tells the panel of clicks and keys. A drag pans the map, and a double click counts once."""

    def __init__(self, canvas, panel):
        super().__init__(canvas)
        self.panel = panel
        self.pressed_at = None
        self.is_dragging = False
        self.setCursor(Qt.CursorShape.CrossCursor)

    def canvasPressEvent(self, event):
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed_at = event.pos()

    def canvasMoveEvent(self, event):
        if self.pressed_at is None:
            return
        moved = (event.pos() - self.pressed_at).manhattanLength()
        if self.is_dragging or moved >= QtWidgets.QApplication.startDragDistance():
            self.is_dragging = True
            self.canvas().panAction(event)

    def canvasReleaseEvent(self, event):
        if self.is_dragging:
            self.canvas().panActionEnd(event.pos())
        elif self.pressed_at is not None:
            self.take_click(event.mapPoint())
        self.pressed_at = None
        self.is_dragging = False

    def take_click(self, point):
        canvas = self.canvas()
        if canvas.scale() <= GEOCONF_PICKING_SCALE:
            self.panel.place(self.toLayerCoordinates(self.panel.sheet.layer, point))
            return
        canvas.zoomByFactor(1 / 8, point)
        self.panel.progress.setText(
            "Zoomed in, as that was too far out for a true point. Click again."
        )

    def keyPressEvent(self, event):
        if not event.isAutoRepeat() and event.text().upper() in self.panel.keys:
            self.panel.keys[event.text().upper()]()


class GeoconfPanel(QtWidgets.QDockWidget):
    """Shows the current row, saves its answer, and moves on to the next open row."""

    def __init__(self, layer, canvas):
        super().__init__("Label the rows")
        self.setObjectName("geoconf_labelling")
        self.sheet = GeoconfSheet(layer)
        self.canvas = canvas
        self.tool = GeoconfClickTool(canvas, self)
        self.current = None
        self.visited = []
        self.keys = {}
        self.query = QtWidgets.QLabel(objectName="query", styleSheet="font-size: 15pt")
        self.progress = QtWidgets.QLabel(objectName="progress")
        self.setWidget(QtWidgets.QWidget())
        layout = QtWidgets.QVBoxLayout(self.widget())
        for label in (self.query, self.progress):
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setWordWrap(True)
            layout.addWidget(label)
        layout.addWidget(self.buttons())
        layer.willBeDeleted.connect(self.close)

    def buttons(self):
        bar = QtWidgets.QToolBar()
        resume = bar.addAction("Click the true place", self.take_clicks)
        resume.setCheckable(True)
        self.tool.setAction(resume)
        for title, key, command in (
            ("Not found", "N", self.mark_not_found),
            ("Back", "B", self.go_back),
            ("Next open row", "O", self.go_on),
            ("Erase answer", "E", self.erase),
            ("Copy text", "C", self.copy),
        ):
            bar.addAction(f"{title} ({key})", command)
            self.keys[key] = command
        return bar

    def take_clicks(self):
        self.canvas.setMapTool(self.tool)
        self.tool.action().setChecked(True)
        self.canvas.setFocus()

    def closeEvent(self, event):
        self.canvas.unsetMapTool(self.tool)
        self.setParent(None)
        self.deleteLater()

    def place(self, point):
        is_on_earth = abs(point.x()) <= 180 and abs(point.y()) <= 90
        if is_on_earth and self.save(core.QgsGeometry.fromPointXY(point)):
            self.go_on()

    def mark_not_found(self):
        if self.save(core.QgsGeometry(), not_found=True):
            self.go_on()

    def erase(self):
        if self.save(core.QgsGeometry()):
            self.show_row(self.current)

    def copy(self):
        QtWidgets.QApplication.clipboard().setText(self.query.text())

    def save(self, point, not_found=False):
        if self.current is None:
            return False
        errors = self.sheet.save(self.current, point, not_found)
        if errors:
            self.progress.setText(" ".join(["Not saved.", *errors]))
        return not errors

    def go_on(self):
        """Show the next open row. After the last, come round to any that were passed over."""
        rows = self.sheet.rows()
        keys = list(rows)
        if self.current in rows:
            self.visited.append(self.current)
            after = keys.index(self.current) + 1
            keys = keys[after:] + keys[:after]
        self.show_row(next((key for key in keys if self.sheet.state(rows[key]) == "open"), None))

    def go_back(self):
        if self.visited:
            self.show_row(self.visited.pop())

    def show_row(self, key):
        self.current = key
        rows = self.sheet.rows()
        states = [self.sheet.state(row) for row in rows.values()]
        counts = ", ".join(f"{states.count(name)} {name}" for name in ("done", "not found", "open"))
        self.sheet.layer.selectByIds([line.id() for line in rows.get(key, [])])
        if key is None:
            self.query.setText("No row is open. Give this GeoPackage to geoconf audit as --truth.")
            self.progress.setText(f"Saved: {counts}.")
            return
        line = rows[key][0]
        index = list(rows).index(key)
        self.query.setText(str(line["label"] or line["id"]))
        self.progress.setText(
            f"Row {index + 1} of {len(rows)} (id {line['id']}, locale {line['locale']}) "
            f"is {states[index]}. Saved: {counts}."
        )


def geoconf_label(layer_id, feature_id=None):
    """Open the panel at this feature's row, or else at the first open row."""
    project = core.QgsProject.instance()
    layer = project.mapLayer(layer_id)
    project.layerTreeRoot().findLayer(layer_id).setCustomProperty("showFeatureCount", True)
    for earlier in utils.iface.mainWindow().findChildren(
        QtWidgets.QDockWidget, "geoconf_labelling"
    ):
        earlier.close()
    panel = GeoconfPanel(layer, utils.iface.mapCanvas())
    utils.iface.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, panel)
    panel.take_clicks()
    for key, row in panel.sheet.rows().items():
        if feature_id in [line.id() for line in row]:
            panel.show_row(key)
            return
    panel.go_on()
