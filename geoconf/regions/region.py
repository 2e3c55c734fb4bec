"""What every kind of region must say about itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from geoconf.geodesy.earth import Earth
from geoconf.geodesy.shapes import Shapes
from geoconf.table.fields import RESOLVED, PointColumns


@dataclass(frozen=True)
class Region(ABC):
    """A family of nested shapes round a row's pin, one for each radius.

    The guarantee rests on one rule, which `scored` and `shapes` must keep together: a true point lies in the
    shape of a radius exactly when its score is at most that radius.

    A new kind is a module here, a line in `kinds.region_for`, and the page's `js/regions/KIND.js`.
    """

    earth: Earth

    # Its name in the page.
    kind: ClassVar[str]
    # Columns from `scored` that users see in `placed` and `circles`.
    fields: ClassVar[tuple[str, ...]] = ()
    # Columns from `scored` that only serve to draw the shape.
    shape_columns: ClassVar[tuple[str, ...]] = ()
    # The point from which `error_m` is measured.
    error_origin: ClassVar[PointColumns] = RESOLVED

    @abstractmethod
    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with `error_m`, `score` and this kind's own columns.

        `error_m` is the distance that users see. `score` is the smallest radius whose shape holds the true point,
        and alone decides coverage. Both are null unless a row has a pin and a true point.
        """

    @abstractmethod
    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """The polygons for lines that have a pin, `radius_m`, `fields` and `shape_columns`."""

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Float columns that tell apart the shapes of rows with the same pin and radius. Nulls are skipped."""
        return iter(())

    def area_km2(self, radius_m: pl.Expr) -> pl.Expr:
        """The area that the radii table gives for a radius: that of one flat disc."""
        return math.pi * (radius_m / 1000) ** 2

    def inner_radius(self, radius_m: pl.Expr) -> pl.Expr:
        """How far from the pin the shape reaches in every direction, which is where `verify` probes it."""
        return radius_m

    @property
    def guarantee_clause(self) -> str | None:
        """What the guarantee must add about the shape, if it is not a plain circle."""
        return None

    def page_columns(self, centers: pl.DataFrame) -> dict[str, pl.Series]:
        """What the page needs to draw these centres, beyond their pins. Floats are degrees; the rest are integers."""
        return {}
