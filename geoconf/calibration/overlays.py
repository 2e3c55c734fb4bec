"""The polygon layers that a calibration rests on, and the check that later rows meet the same ones."""

from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from geoconf.errors import GeoconfError
from geoconf.geodesy.polygons import Polygons
from geoconf.model.notice import Message
from geoconf.model.polygon_layer import PolygonLayer
from geoconf.options import DEFAULT_ZONE_ERROR
from geoconf.units import counted

KINDS = ("boundaries", "zones")


@dataclass(frozen=True)
class LayerMark:
    """A layer's fingerprint, which a saved calibration keeps in place of the polygons."""

    digest: str
    n_polygons: int
    drawn_in: str | None = None

    @classmethod
    def of(cls, layer: Polygons) -> Self:
        """Return the fingerprint of a layer that has been read."""
        return cls(layer.digest, len(layer), layer.drawn_in)


@dataclass(frozen=True, eq=False)
class Overlays:
    """A run's boundary and zone layers. A loaded calibration has only their `marks` until it is applied."""

    boundaries: Polygons | None = None
    zones: Polygons | None = None
    # The largest share of wrong zones among trusted rows.
    zone_error: Fraction = DEFAULT_ZONE_ERROR
    # By kind, the marks that were loaded.
    saved_marks: dict[str, LayerMark] = field(default_factory=dict)

    @property
    def layers(self) -> dict[str, Polygons]:
        """The layers that have been read, under the keys "boundaries" and "zones" where present."""
        both = zip(KINDS, (self.boundaries, self.zones), strict=True)
        return {kind: layer for kind, layer in both if layer is not None}

    @property
    def marks(self) -> dict[str, LayerMark]:
        """The fingerprint of each layer that the calibration used, whether or not it has been read."""
        at_hand = {kind: LayerMark.of(layer) for kind, layer in self.layers.items()}
        return at_hand | self.saved_marks

    @property
    def paths(self) -> list[Path]:
        """The layers' files."""
        return [path for layer in self.layers.values() for path in layer.paths]

    @property
    def notices(self) -> list[Message]:
        """The notices from reading the layers, without repeats."""
        read = [layer for layer in self.layers.values() if isinstance(layer, PolygonLayer)]
        return list(dict.fromkeys(notice for layer in read for notice in layer.notices))

    def with_layers(self, given: "Overlays") -> Self:
        """These overlays with the polygons of `given`, which must be those that were audited."""
        marks = self.marks
        for kind in KINDS:
            _require_same(kind, marks.get(kind), given.layers.get(kind))
        return replace(self, boundaries=given.boundaries, zones=given.zones)

    def to_document(self) -> dict[str, Any] | None:
        """Return the entry for calibration.json, or None if there are no layers."""
        marks = {kind: asdict(mark) for kind, mark in self.marks.items()}
        if not marks:
            return None
        return {"layers": marks, "zone_error": str(self.zone_error)}

    @classmethod
    def from_document(cls, document: dict[str, Any] | None) -> Self:
        """Return overlays without polygons, from the entry that `to_document` wrote."""
        if document is None:
            return cls()
        marks = {kind: LayerMark(**mark) for kind, mark in document["layers"].items()}
        return cls(zone_error=Fraction(document["zone_error"]), saved_marks=marks)


def _require_same(kind: str, mark: LayerMark | None, layer: Polygons | None) -> None:
    if mark is None:
        if layer is not None:
            raise GeoconfError(
                f"These radii were calibrated without --{kind}, so nothing is known of {layer.source}. "
                f"Leave it out, or audit again with --{kind}."
            )
        return
    audited = f"--{kind}, a layer of {counted(mark.n_polygons, 'polygon')}"
    if layer is None:
        raise GeoconfError(
            f"These radii were calibrated with {audited}. Give the same layer with --{kind}."
        )
    hint = " with the same --column zone" if kind == "zones" else ""
    if layer.digest != mark.digest:
        raise GeoconfError(
            f"These radii were calibrated with {audited}, and {layer.source} is another layer. "
            f"Give the audit's layer{hint}, or audit again with this one. A copy in another format or CRS "
            "counts only if no vertex was added, rounded or shifted."
        )
