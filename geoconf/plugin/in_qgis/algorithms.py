"""The Processing algorithms Audit, Apply, Sample and Scorecard.

Each turns its form into a geoconf command, runs it, and hands back the files and layers that it
wrote.
"""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis import core

from . import command, forms, loading
from .controls import Control, FormValues, Layers
from .loading import ResultLayer, layers_of
from .log import Log
from .sources import Sources, is_file

DONE = 0
FAILED = 1

ROLES_HELP = "Fields are recognised by their names. Pick them under Advanced only if the log shows a wrong guess."


class Job(core.QgsProcessingAlgorithm):
    """A Processing algorithm that runs one geoconf command. `LAYERS` names the outputs that a model
    can pass on.
    """

    NAME: str
    HELP: str
    FORM: tuple[Control, ...]
    LAYERS: tuple[str, ...]
    DEFAULT_FOLDER: str | None = None

    def written(self, folder: Path, log: Log) -> tuple[list[ResultLayer], dict[str, str]]:
        """The layers of the run that has just ended, and its other outputs."""
        raise NotImplementedError

    def name(self) -> str:
        return self.NAME

    def displayName(self) -> str:
        return self.NAME.capitalize()

    def shortHelpString(self) -> str:
        return self.HELP

    def tags(self) -> list[str]:
        return ["geocoding", "accuracy", "radius", "uncertainty"]

    def createInstance(self) -> Job:
        return type(self)()

    def initAlgorithm(self, configuration: object = None) -> None:
        for control in self.FORM:
            self.addParameter(control.parameter())
        self.addParameter(core.QgsProcessingParameterBoolean("LOAD", "Load the results", True))
        self.addParameter(
            core.QgsProcessingParameterFolderDestination("OUTPUT", "Folder", self.DEFAULT_FOLDER)
        )
        for name in self.LAYERS:
            self.addOutput(core.QgsProcessingOutputVectorLayer(f"{name.upper()}_LAYER", name))
        self.addOutput(core.QgsProcessingOutputBoolean("PASSED", "Every gate and check passed"))
        self.addOutput(core.QgsProcessingOutputString("FAILURES", "What failed"))

    def checkParameterValues(
        self, parameters: dict[str, Any], context: core.QgsProcessingContext
    ) -> tuple[bool, str]:
        """Validate as QGIS does, but accept any existing file as a layer: geoconf reads some that
        QGIS cannot.
        """
        for control in self.FORM:
            value = parameters.get(control.name)
            if isinstance(control, Layers) and any(map(is_file, control.given(parameters))):
                continue
            if not self.parameterDefinition(control.name).checkValueIsAcceptable(value, context):
                return False, f"{control.name} ({control.label}) is missing or cannot be used."
        return True, ""

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: core.QgsProcessingContext,
        feedback: core.QgsProcessingFeedback,
    ) -> dict[str, Any]:
        program = command.find()
        folder = self._folder(parameters, context)
        with TemporaryDirectory(prefix="geoconf-") as copies:
            sources = Sources(Path(copies), context, feedback, "fid" in parameters.values())
            form = FormValues(parameters, context, sources)
            words = [program, self.NAME, *self._words(form), f"--out={folder}"]
            if feedback.isCanceled():
                return {}
            log = Log(feedback, sources.names)
            status = command.run(words, log, feedback)
        if feedback.isCanceled():
            return {}
        # Python too exits with 1, when geoconf cannot even start.
        has_results = status == DONE or (status == FAILED and log.failures)
        if not has_results:
            raise core.QgsProcessingException(log.complaint(status))
        log.show_report()
        shown, outputs = self.written(folder, log)
        if self.parameterAsBoolean(parameters, "LOAD", context) and context.project():
            group = loading.Group(f"geoconf {self.NAME}", log.failures)
            loading.load_on_completion(shown, group, context)
        feedback.setProgress(100)
        return {
            "OUTPUT": str(folder),
            "PASSED": status == DONE,
            "FAILURES": "\n".join(log.failures),
            **self._layer_outputs(shown),
            **outputs,
        }

    def _folder(self, parameters: dict[str, Any], context: core.QgsProcessingContext) -> Path:
        folder = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        if not folder:
            raise core.QgsProcessingException("Choose a folder for OUTPUT.")
        return Path(folder).expanduser().absolute()

    def _words(self, form: FormValues) -> list[str]:
        return [word for control in self.FORM for word in control.words(form)]

    def _layer_outputs(self, shown: list[ResultLayer]) -> dict[str, str]:
        passed_on = [each for each in shown if each.name in self.LAYERS]
        return {f"{each.name.upper()}_LAYER": each.source for each in passed_on}


class _Mapped(Job):
    """A job that writes a project and a page. Processing puts the page in its results viewer."""

    PROJECT = "geoconf.qgz"
    PAGE = "map.html"
    LAYERS: tuple[str, ...] = ("circles", "placed", "abstained", "misses", "radii")

    def initAlgorithm(self, configuration: object = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(core.QgsProcessingOutputHtml("HTML", f"geoconf {self.NAME}: {self.PAGE}"))

    def written(self, folder: Path, log: Log) -> tuple[list[ResultLayer], dict[str, str]]:
        return layers_of(folder / self.PROJECT), {"HTML": str(folder / self.PAGE)}


class Audit(_Mapped):
    """`geoconf audit`."""

    NAME = "audit"
    FORM = forms.AUDIT
    HELP = (
        "Finds, for each locale, the radius around a geocoder's pins that holds 90% of the true points, and "
        "draws the circles.\nThe rows with true points must be a random sample: Sample draws one. If you use "
        f"a selection, the radii hold only for rows like the selected ones.\n{ROLES_HELP}"
    )

    def initAlgorithm(self, configuration: object = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(core.QgsProcessingOutputFile("CALIBRATION", "Calibration, for Apply"))

    def written(self, folder: Path, log: Log) -> tuple[list[ResultLayer], dict[str, str]]:
        shown, outputs = super().written(folder, log)
        return shown, {**outputs, "CALIBRATION": str(folder / "calibration.json")}


class Apply(_Mapped):
    """`geoconf apply`."""

    NAME = "apply"
    FORM = forms.APPLY
    HELP = f"Puts an audit's radii on new rows from the same geocoder. They need no true points.\n{ROLES_HELP}"


class Scorecard(_Mapped):
    """`geoconf scorecard`."""

    NAME = "scorecard"
    FORM = forms.SCORECARD
    HELP = f"Ranks geocoders, or releases of one, on the same rows. Each is named after its layer.\n{ROLES_HELP}"
    PROJECT = "scorecard.qgz"
    PAGE = "scorecard.html"
    LAYERS = ("suspect_labels",)


class Sample(Job):
    """`geoconf sample`."""

    NAME = "sample"
    FORM = forms.SAMPLE
    HELP = (
        "Draws the rows to label, as the layer to_label. Give each its true point, without looking at the "
        f"geocoder's pin, and save. Then run Audit on the same input, with to_label as true points.\n{ROLES_HELP}"
    )
    LAYERS = ("to_label",)
    # QGIS deletes a temporary folder when it closes, and the labels would go with it.
    DEFAULT_FOLDER = str(Path.home() / "geoconf-labels")

    def written(self, folder: Path, log: Log) -> tuple[list[ResultLayer], dict[str, str]]:
        """Return the to-label layer that the log names. The folder may hold earlier ones, and a
        complete sample writes none.
        """
        sheets = [path for path in folder.glob("to-label*.gpkg") if log.mentions(path.name)]
        return [ResultLayer("to_label", f"{path}|layername=to_label") for path in sheets], {}
