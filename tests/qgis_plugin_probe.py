"""Run by QGIS's Python in a prepared folder: installs the plugin's zip, uses it, and writes what happened."""

import csv
import json
import os
import sys
import zipfile
from pathlib import Path

from qgis import core, utils
from qgis.PyQt.QtCore import QCoreApplication, QVariant

QCoreApplication.setOrganizationName("QGIS")
application = core.QgsApplication([], True)
application.initQgis()
sys.path.append(str(Path(application.pkgDataPath(), "python", "plugins")))

import processing  # noqa: E402
from processing.core.Processing import Processing  # noqa: E402
from processing.core.ProcessingConfig import ProcessingConfig  # noqa: E402
from processing.gui.Postprocessing import handleAlgorithmResults  # noqa: E402

HERE = Path.cwd()
PROJECT = core.QgsProject.instance()
REGISTRY = application.processingRegistry()
ODD = "-x && $(touch hacked) 'é\""


class Feedback(core.QgsProcessingFeedback):
    def __init__(self, cancel_at):
        super().__init__()
        self.said = {"steps": [], "report": [], "warnings": [], "errors": []}
        self.cancel_at = cancel_at

    def setProgressText(self, text):
        self.said["steps"].append(text)
        if text == self.cancel_at:
            self.cancel()

    def pushConsoleInfo(self, text):
        self.said["report"].append(text)

    def pushWarning(self, text):
        self.said["warnings"].append(text)

    def reportError(self, text, fatalError=False):
        self.said["errors"].append(text)


def install():
    Processing.initialize()
    plugins = Path(application.qgisSettingsDirPath(), "python", "plugins")
    with zipfile.ZipFile("geoconf-qgis.zip") as archive:
        archive.extractall(plugins)
    sys.path.append(str(plugins))
    utils.plugin_paths = [str(plugins)]
    utils.updateAvailablePlugins()
    assert utils.loadPlugin("geoconf_qgis")
    assert utils.startProcessingPlugin("geoconf_qgis")
    utils.plugins["geoconf_qgis"].initGui()
    core.QgsSettings().setValue("PythonPlugins/geoconf_qgis", True)


def run(algorithm, out, cancel_at=None, **parameters):
    """As the dialog does: run, then load the results."""
    if isinstance(algorithm, str):
        algorithm = REGISTRY.createAlgorithmById(f"geoconf:{algorithm}")
    feedback = Feedback(cancel_at)
    context = core.QgsProcessingContext()
    context.setProject(PROJECT)
    root = PROJECT.layerTreeRoot()
    n_before = len(root.children())
    seen = feedback.said
    parameters["OUTPUT"] = str(HERE / out)
    try:
        seen["outputs"] = processing.run(
            algorithm, parameters, feedback=feedback, context=context, is_child_algorithm=True
        )
    except core.QgsProcessingException as error:
        return {**seen, "refusal": str(error)}
    handleAlgorithmResults(algorithm, context, core.QgsProcessingFeedback(), parameters={})
    seen["n_new_nodes"] = len(root.children()) - n_before
    if seen["n_new_nodes"]:
        group = root.children()[0]
        seen["group"] = group.name()
        seen["layers"] = {node.name(): described(node.layer()) for node in group.findLayers()}
    return seen


def described(layer):
    renderer = layer.renderer()
    return {"rows": layer.featureCount(), "renderer": renderer and renderer.type()}


def added(layer):
    assert layer.isValid()
    return PROJECT.addMapLayer(layer).id()


def text_layer(name):
    settings = "type=csv&xField=resolved_lon&yField=resolved_lat&crs=EPSG:4326"
    return added(core.QgsVectorLayer(f"{(HERE / name).as_uri()}?{settings}", name, "delimitedtext"))


def projected_memory_layer():
    """Pins in Lambert 93, true points under names that say nothing, and a `fid` that repeats."""
    fields = "field=fid:integer&field=a:double&field=b:double"
    layer = core.QgsVectorLayer(f"Point?crs=EPSG:2154&{fields}&field=c:string", ODD, "memory")
    layer.dataProvider().renameAttributes({3: ODD})
    layer.updateFields()
    degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
    transform = core.QgsCoordinateTransform(degrees, layer.crs(), PROJECT)
    with Path("rows.csv").open() as file:
        for row in csv.DictReader(file):
            feature = core.QgsFeature(layer.fields())
            feature.setAttributes([1, float(row["true_lat"]), float(row["true_lon"]), "here"])
            if row["resolved_lat"]:
                pin = transform.transform(float(row["resolved_lon"]), float(row["resolved_lat"]))
                feature.setGeometry(core.QgsGeometry.fromPointXY(pin))
            layer.dataProvider().addFeature(feature)
    layer.selectByIds(list(range(1, 81)))
    return core.QgsProcessingFeatureSourceDefinition(added(layer), selectedFeaturesOnly=True)


def filtered_with_a_virtual_field():
    layer = PROJECT.mapLayer(text_layer("rows.csv"))
    layer.setSubsetString("id >= 20")
    layer.addExpressionField("if(id % 2, 'odd', 'even')", core.QgsField("half", QVariant.String))
    return layer.id()


def audit_then_apply(rows, zones):
    source = core.QgsProcessingModelChildParameterSource
    model = core.QgsProcessingModelAlgorithm("model")
    for name in ("audit", "apply"):
        child = core.QgsProcessingModelChildAlgorithm(f"geoconf:{name}")
        child.setChildId(name)
        values = {"INPUT": rows, "ZONES": zones, "LOAD": name == "apply"}
        values["OUTPUT"] = str(HERE / f"model-{name}")
        for key, value in values.items():
            child.addParameterSources(key, [source.fromStaticValue(value)])
        if name == "apply":
            calibration = source.fromChildOutput("audit", "CALIBRATION")
            child.addParameterSources("CALIBRATION", [calibration])
        model.addChildAlgorithm(child)
    return model


def label_the_sample():
    (layer,) = PROJECT.mapLayersByName("to_label")
    layer.startEditing()
    with Path("rows.csv").open() as file:
        truth = {row["id"]: row for row in csv.DictReader(file)}
    for feature in layer.getFeatures():
        point = "POINT({true_lon} {true_lat})".format(**truth[feature["id"]])
        layer.changeGeometry(feature.id(), core.QgsGeometry.fromWkt(point))
    return layer.id()


def shifted_by_the_project():
    """The pins, a degree too far west on an unknown datum, and a project that knows the shift."""
    crs = core.QgsCoordinateReferenceSystem.fromProj("+proj=longlat +ellps=bessel")
    fields = "field=true_lat:double&field=true_lon:double"
    layer = core.QgsVectorLayer(f"Point?{fields}", "shifted", "memory")
    layer.setCrs(crs)
    for n in range(40):
        feature = core.QgsFeature(layer.fields())
        feature.setAttributes([46 + n / 10, 3.0])
        feature.setGeometry(core.QgsGeometry.fromWkt(f"POINT(2 {46 + n / 10 + n / 1e5})"))
        layer.dataProvider().addFeature(feature)
    choices = PROJECT.transformContext()
    degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
    choices.addCoordinateOperation(crs, degrees, "+proj=affine +xoff=1")
    PROJECT.setTransformContext(choices)
    return added(layer)


def use():
    rows = text_layer("rows.csv")
    ProcessingConfig.setSettingValue("GEOCONF_COMMAND", str(HERE / "rows.csv"))
    yield "not_found", run("audit", "none", INPUT=rows)
    ProcessingConfig.setSettingValue("GEOCONF_COMMAND", str(HERE / "broken"))
    yield "broken", run("audit", "none", INPUT=rows)
    ProcessingConfig.setSettingValue("GEOCONF_COMMAND", str(HERE / "geoconf"))
    os.environ.update(PYTHONHOME="/nowhere", GDAL_DRIVER_PATH="/nowhere")
    yield "lost_rows", run("audit", "none", INPUT=text_layer("na.csv"))
    yield "bad_input", run("audit", "none", INPUT=str(HERE / "replies.txt"))
    yield "cancelled", run("audit", "cancelled", cancel_at="Calibrating", INPUT=rows)
    roles = {"TRUE_LAT_FIELD": "a", "TRUE_LON_FIELD": "b", "LOCALE_FIELD": ODD, "GEOMETRY": 1}
    yield "memory", run("audit", ODD, INPUT=projected_memory_layer(), MAX_RADIUS="1m", **roles)
    zones = added(core.QgsVectorLayer(str(HERE / "zones.geojson"), "zones"))
    yield "model", run(audit_then_apply(rows, zones), "model")
    yield "sample", run("sample", "labels", INPUT=rows, ROWS=30)
    yield "labelled", run("audit", "labelled", INPUT=rows, TRUTH=label_the_sample(), SEED=0)
    yield "again", run("audit", "labelled", INPUT=rows, COVERAGE="70%,80%,90%")
    yield "filtered", run("audit", "filtered", INPUT=filtered_with_a_virtual_field(), BY=["half"])
    yield "preset", run("sample", "preset", INPUT=str(HERE / "many.csv"))
    yield "margin", run("sample", "margin", INPUT=str(HERE / "many.csv"), MARGIN="10%")
    yield "shifted", run("audit", "shifted", INPUT=shifted_by_the_project(), GEOMETRY=1)
    yield "scorecard", run("scorecard", "card", INPUT=[rows, str(HERE / "rival.csv")])


install()
report = dict(use())
report["algorithms"] = {
    algorithm.id(): [each.name() for each in algorithm.parameterDefinitions()]
    for algorithm in REGISTRY.providerById("geoconf").algorithms()
}
report["unfolded"] = [
    each.name()
    for each in REGISTRY.algorithmById("geoconf:audit").parameterDefinitions()
    if not each.flags() & each.FlagAdvanced
]
core.QgsSettings().sync()
utils.plugins["geoconf_qgis"].unload()
report["is_unloaded"] = REGISTRY.providerById("geoconf") is None
Path("report.json").write_text(json.dumps(report))
# QGIS can crash while Python takes it apart.
os._exit(0)
