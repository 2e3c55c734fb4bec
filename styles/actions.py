"""The code of the project's actions. It runs in QGIS, and is told only a layer's id and a feature's number."""

from qgis import core, utils


def geoconf_layer(name):
    return core.QgsProject.instance().mapLayer("geoconf_layer_" + name)


def geoconf_select(name, field, number):
    layer = geoconf_layer(name)
    layer.selectByExpression(f"{field} = {int(number)}")
    return layer.selectedFeatures()


def geoconf_second_pins(rows):
    pins = [row for row in rows if "second_lat" in row.fields().names()]
    points = [(row["second_lon"], row["second_lat"]) for row in pins]
    known = [point for point in points if all(isinstance(part, float) for part in point)]
    return [core.QgsGeometry.fromPointXY(core.QgsPointXY(*point)) for point in known]


def geoconf_zoom(features, points=()):
    shapes = [feature.geometry() for feature in features if feature.hasGeometry()]
    shapes += points
    if not shapes:
        return
    boxes = [core.QgsGeometry.fromRect(shape.boundingBox()) for shape in shapes]
    box = core.QgsGeometry.collectGeometry(boxes).boundingBox()
    box.grow(max(box.width() / 10, box.height() / 10, 0.0005))
    canvas = utils.iface.mapCanvas()
    settings = canvas.mapSettings()
    last_latitude = 90 if settings.destinationCrs().isGeographic() else 85
    box = box.intersect(core.QgsRectangle(-180, -last_latitude, 180, last_latitude))
    canvas.setExtent(settings.layerExtentToOutputExtent(geoconf_layer("placed"), box))
    canvas.refresh()


def geoconf_show_row(layer_id, feature_id):
    clicked = core.QgsProject.instance().mapLayer(layer_id).getFeature(feature_id)
    row_no = clicked["row_no"]
    placed = geoconf_select("placed", "row_no", row_no)
    center_id = placed[0]["center_id"] if placed else -1
    circles = geoconf_select("circles", "center_id", center_id)
    shown = placed + [circle for circle in circles if circle["level_no"] == 1]
    geoconf_layer("circles").selectByIds([circle.id() for circle in shown[1:]])
    for name in ("truth", "misses", "abstained"):
        shown += geoconf_select(name, "row_no", row_no)
    geoconf_zoom(shown, geoconf_second_pins(placed))


def geoconf_set_locale(locale):
    project = core.QgsProject.instance()
    core.QgsExpressionContextUtils.setProjectVariable(project, "geoconf_locale", locale)
    utils.iface.mapCanvas().refreshAllLayers()


def geoconf_show_locale(layer_id, feature_id):
    clicked = core.QgsProject.instance().mapLayer(layer_id).getFeature(feature_id)
    geoconf_set_locale(clicked["locale"])
    geoconf_zoom([clicked])


def geoconf_show_all_locales(layer_id, feature_id):
    geoconf_set_locale("")
    geoconf_zoom(geoconf_layer("locales").getFeatures())
