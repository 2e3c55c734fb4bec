"""The kinds of control in the plugin's dialogs. Each defines a Processing parameter and turns its
value into command arguments.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis import core

from .sources import Sources

TABLES = core.QgsProcessing.SourceType.TypeVector
POLYGONS = core.QgsProcessing.SourceType.TypeVectorPolygon
ADVANCED = core.QgsProcessingParameterDefinition.Flag.FlagAdvanced
Parameters = core.QgsProcessingParameters


@dataclass(frozen=True)
class FormValues:
    """What the user filled in for one run, with what is needed to read it."""

    values: dict[str, Any]
    context: core.QgsProcessingContext
    sources: Sources


@dataclass(frozen=True)
class Control:
    """A text box, and the base class of the other controls.

    The control `MAX_RADIUS` becomes `--max-radius=VALUE`, unless `prefix` gives other text to put
    before the value.
    """

    name: str
    label: str
    advanced: bool = False
    required: bool = False
    prefix: str | None = None

    def parameter(self) -> Any:
        """Return a new Processing parameter. Each algorithm needs its own, since it takes
        ownership.
        """
        parameter = self._define(name=self.name, description=self.label, optional=not self.required)
        if self.advanced:
            parameter.setFlags(parameter.flags() | ADVANCED)
        return parameter

    def words(self, form: FormValues) -> list[str]:
        """Return the command arguments for this control. A flag and its value are one argument, so
        no value is taken for a flag.
        """
        prefix = f"{self._flag}=" if self.prefix is None else self.prefix
        return [prefix + text for text in self._texts(form) if text]

    @property
    def _flag(self) -> str:
        return "--" + self.name.lower().replace("_", "-")

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterString(**common)

    def _texts(self, form: FormValues) -> list[str]:
        return [self._read(Parameters.parameterAsString, form)]

    def _read(self, reader: Any, form: FormValues) -> Any:
        return reader(self.parameter(), form.values, form.context)


class Count(Control):
    """A whole number, or nothing."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterNumber(minValue=0, **common)

    def _texts(self, form: FormValues) -> list[str]:
        is_given = self._read(Parameters.parameterAsString, form)
        return [str(self._read(Parameters.parameterAsInt, form))] if is_given else []


@dataclass(frozen=True)
class PresetCount(Count):
    """A number with a default, which is not passed on if it is unchanged and the parameter `unless`
    is filled in.
    """

    default: int = 0
    unless: str = ""

    def _define(self, **common: Any) -> Any:
        return super()._define(defaultValue=self.default, **common)

    def _texts(self, form: FormValues) -> list[str]:
        texts = super()._texts(form)
        gives_way = form.values.get(self.unless) and texts == [str(self.default)]
        return [] if gives_way else texts


class Switch(Control):
    """A flag without a value."""

    def words(self, form: FormValues) -> list[str]:
        return [self._flag] if self._read(Parameters.parameterAsBoolean, form) else []

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterBoolean(self.name, self.label, defaultValue=False)


@dataclass(frozen=True)
class Choice(Control):
    """One of `options`, each a label and its text. The first is the default."""

    options: tuple[tuple[str, str], ...] = ()

    def _define(self, **common: Any) -> Any:
        labels = [label for label, _ in self.options]
        return core.QgsProcessingParameterEnum(self.name, self.label, labels, defaultValue=0)

    def _texts(self, form: FormValues) -> list[str]:
        _, text = self.options[self._read(Parameters.parameterAsEnum, form)]
        return [text]


class Formats(Control):
    """A choice of the formats to write besides the GeoPackage and the web page, which the plugin
    always needs.
    """

    ALWAYS = ("gpkg", "html")

    @property
    def _optional(self) -> list[str]:
        # `geoconf qgis-plugin` writes this file from geoconf's registry of formats.
        names = Path(__file__).with_name("formats.txt").read_text("utf-8").split()
        return [name for name in names if name not in self.ALWAYS]

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterEnum(
            options=self._optional, allowMultiple=True, defaultValue=[0], **common
        )

    def _texts(self, form: FormValues) -> list[str]:
        further = [self._optional[index] for index in self._read(Parameters.parameterAsEnums, form)]
        return [",".join([*self.ALWAYS, *further])]


class Crs(Control):
    """A coordinate system."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterCrs(**common)

    def _texts(self, form: FormValues) -> list[str]:
        crs = self._read(Parameters.parameterAsCrs, form)
        return [crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt()]


class File(Control):
    """A file that is no layer."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterFile(**common)

    def _texts(self, form: FormValues) -> list[str]:
        path = self._read(Parameters.parameterAsFile, form)
        return [str(Path(path).absolute())] if path else []


@dataclass(frozen=True)
class Fields(Control):
    """A picker of the fields of the layer `of`. Several repeat the flag, unless they are `joined` by commas."""

    of: str = "INPUT"
    several: bool = False
    joined: bool = False

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterField(
            parentLayerParameterName=self.of, allowMultiple=self.several, **common
        )

    def _texts(self, form: FormValues) -> list[str]:
        if not self.several:
            return super()._texts(form)
        names: list[str] = self._read(Parameters.parameterAsFields, form)
        return [",".join(names)] if self.joined else names


@dataclass(frozen=True)
class Layers(Control):
    """A picker of one layer or file, or of several."""

    kind: Any = TABLES
    several: bool = False

    def given(self, values: dict[str, Any]) -> list[Any]:
        """Each layer, selection or path that was picked."""
        value = values.get(self.name)
        picked = value if isinstance(value, list) else [value]
        # A layer without features is false.
        return [each for each in picked if isinstance(each, core.QgsMapLayer) or each]

    def _define(self, **common: Any) -> Any:
        if self.several:
            return core.QgsProcessingParameterMultipleLayers(layerType=self.kind, **common)
        return core.QgsProcessingParameterFeatureSource(types=[self.kind], **common)

    def _texts(self, form: FormValues) -> list[str]:
        return [form.sources.path_of(each) for each in self.given(form.values)]
