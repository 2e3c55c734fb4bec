"""What every algorithm does: turn its form into a command, run that, and hand back what it wrote."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis import core

from . import command, loading
from .controls import Asked, Control, Layers
from .log import Log
from .sources import Sources, is_file

DONE = 0
FAILED = 1


class Job(core.QgsProcessingAlgorithm):
    """A geoconf command. `LAYERS` are those that a model can pass on."""

    NAME: str
    HELP: str
    FORM: tuple[Control, ...]
    LAYERS: tuple[str, ...]
    DEFAULT_FOLDER: str | None = None

    def written(self, folder: Path, log: Log) -> tuple[list[loading.Shown], dict[str, str]]:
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
        """QGIS would refuse a file that only geoconf can read, such as a geocoder's JSON replies."""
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
            asked = Asked(parameters, context, sources)
            words = [program, self.NAME, *self._words(asked), f"--out={folder}"]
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

    def _words(self, asked: Asked) -> list[str]:
        return [word for control in self.FORM for word in control.words(asked)]

    def _layer_outputs(self, shown: list[loading.Shown]) -> dict[str, str]:
        passed_on = [each for each in shown if each.name in self.LAYERS]
        return {f"{each.name.upper()}_LAYER": each.source for each in passed_on}
