"""Kinds of control. Each is a Processing parameter, and the words that it adds to the command."""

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
class Asked:
    """What the user filled in for one run."""

    values: dict[str, Any]
    context: core.QgsProcessingContext
    sources: Sources


@dataclass(frozen=True)
class Control:
    """Text, which geoconf checks. Its flag is its name, unless `prefix` says what comes before its value."""

    name: str
    label: str
    advanced: bool = False
    required: bool = False
    prefix: str | None = None

    def parameter(self) -> Any:
        """A new definition, for an algorithm to own."""
        parameter = self._define(name=self.name, description=self.label, optional=not self.required)
        if self.advanced:
            parameter.setFlags(parameter.flags() | ADVANCED)
        return parameter

    def words(self, asked: Asked) -> list[str]:
        """A flag and its value are one word, so that no value is taken for a flag."""
        prefix = f"{self._flag}=" if self.prefix is None else self.prefix
        return [prefix + text for text in self._texts(asked) if text]

    @property
    def _flag(self) -> str:
        return "--" + self.name.lower().replace("_", "-")

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterString(**common)

    def _texts(self, asked: Asked) -> list[str]:
        return [self._read(Parameters.parameterAsString, asked)]

    def _read(self, reader: Any, asked: Asked) -> Any:
        return reader(self.parameter(), asked.values, asked.context)


class Count(Control):
    """A whole number, or nothing."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterNumber(minValue=0, **common)

    def _texts(self, asked: Asked) -> list[str]:
        is_given = self._read(Parameters.parameterAsString, asked)
        return [str(self._read(Parameters.parameterAsInt, asked))] if is_given else []


@dataclass(frozen=True)
class PresetCount(Count):
    """A number that starts at `default`, which gives way once the parameter `unless` is filled in."""

    default: int = 0
    unless: str = ""

    def _define(self, **common: Any) -> Any:
        return super()._define(defaultValue=self.default, **common)

    def _texts(self, asked: Asked) -> list[str]:
        texts = super()._texts(asked)
        gives_way = asked.values.get(self.unless) and texts == [str(self.default)]
        return [] if gives_way else texts


class Switch(Control):
    """A flag without a value."""

    def words(self, asked: Asked) -> list[str]:
        return [self._flag] if self._read(Parameters.parameterAsBoolean, asked) else []

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterBoolean(self.name, self.label, defaultValue=False)


@dataclass(frozen=True)
class Choice(Control):
    """One of `options`, each a label and its text. The first is the default."""

    options: tuple[tuple[str, str], ...] = ()

    def _define(self, **common: Any) -> Any:
        labels = [label for label, _ in self.options]
        return core.QgsProcessingParameterEnum(self.name, self.label, labels, defaultValue=0)

    def _texts(self, asked: Asked) -> list[str]:
        _, text = self.options[self._read(Parameters.parameterAsEnum, asked)]
        return [text]


class Formats(Control):
    """Those written beside the GeoPackage and the map, which the plugin opens."""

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

    def _texts(self, asked: Asked) -> list[str]:
        further = [
            self._optional[index] for index in self._read(Parameters.parameterAsEnums, asked)
        ]
        return [",".join([*self.ALWAYS, *further])]


class Crs(Control):
    """A coordinate system."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterCrs(**common)

    def _texts(self, asked: Asked) -> list[str]:
        crs = self._read(Parameters.parameterAsCrs, asked)
        return [crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt()]


class File(Control):
    """A file that is no layer."""

    def _define(self, **common: Any) -> Any:
        return core.QgsProcessingParameterFile(**common)

    def _texts(self, asked: Asked) -> list[str]:
        path = self._read(Parameters.parameterAsFile, asked)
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

    def _texts(self, asked: Asked) -> list[str]:
        if not self.several:
            return super()._texts(asked)
        names: list[str] = self._read(Parameters.parameterAsFields, asked)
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

    def _texts(self, asked: Asked) -> list[str]:
        return [asked.sources.path_of(each) for each in self.given(asked.values)]
