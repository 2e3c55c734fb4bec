"""Audit, Apply, Sample and Scorecard."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingOutputFile, QgsProcessingOutputHtml

from . import forms
from .job import Job
from .loading import Shown, layers_of
from .log import Log

ROLES_HELP = "Fields are recognised by their names. Pick them under Advanced only if the log shows a wrong guess."


class _Mapped(Job):
    """A job that writes a project and a page. Processing puts the page in its results viewer."""

    PROJECT = "geoconf.qgz"
    PAGE = "map.html"
    LAYERS: tuple[str, ...] = ("circles", "placed", "abstained", "misses", "radii")

    def initAlgorithm(self, configuration: object = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputHtml("HTML", f"geoconf {self.NAME}: {self.PAGE}"))

    def written(self, folder: Path, log: Log) -> tuple[list[Shown], dict[str, str]]:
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
        self.addOutput(QgsProcessingOutputFile("CALIBRATION", "Calibration, for Apply"))

    def written(self, folder: Path, log: Log) -> tuple[list[Shown], dict[str, str]]:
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

    def written(self, folder: Path, log: Log) -> tuple[list[Shown], dict[str, str]]:
        """Earlier sheets are kept, so the new one is that which geoconf names. A full sample gets none."""
        sheets = [path for path in folder.glob("to-label*.gpkg") if log.mentions(path.name)]
        return [Shown("to_label", f"{path}|layername=to_label") for path in sheets], {}
