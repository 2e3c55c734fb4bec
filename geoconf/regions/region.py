"""What every kind of region must say about itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from geoconf.geodesy.earth import Earth
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, PointColumns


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
    # Columns from `radii`, beside `radius_m`: those that users see, and those that only serve to draw.
    radius_fields: ClassVar[tuple[str, ...]] = ()
    radius_columns: ClassVar[tuple[str, ...]] = ()

    @property
    def fields(self) -> tuple[str, ...]:
        """Columns from scoring that users see in `placed` and `circles`."""
        return ()

    @property
    def shape_columns(self) -> tuple[str, ...]:
        """Columns from scoring that only serve to draw the shape."""
        return ()

    @property
    def error_origin(self) -> PointColumns:
        """The point from which `error_m` is measured."""
        return RESOLVED

    @abstractmethod
    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with `error_m`, `score` and this kind's own columns.

        `error_m` is the distance that users see. `score` is the smallest radius whose shape holds the true point,
        and alone decides coverage. Both are null unless a row has a pin and a true point.
        """

    @abstractmethod
    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """The polygons for lines that have a pin, `radii`, `fields` and `shape_columns`."""

    def scored_in_groups(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Scored rows that now have their group, with whatever part of the score depends on it."""
        return rows

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The `lat` and `lon` that the shapes are drawn round, in order, with their row's position as `owner`."""
        return rows.select(owner=pl.row_index(), lat=RESOLVED.lat, lon=RESOLVED.lon).drop_nulls()

    def radii(self, full: pl.Expr) -> dict[str, pl.Expr]:
        """From the largest score that is covered: `radius_m`, beyond which the shape has nothing, and any others."""
        return {"radius_m": full}

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Float columns that tell apart the shapes of rows with the same pin and radius. Nulls are skipped."""
        return iter(())

    def area_km2(self, radius_m: pl.Expr) -> pl.Expr:
        """The area that the radii table gives for a radius: that of one flat disc."""
        return math.pi * (radius_m / 1000) ** 2

    @property
    def guarantee_clause(self) -> str | None:
        """What the guarantee must add about the shape, if it is not a plain circle."""
        return None

    def page_columns(self, centers: pl.DataFrame) -> dict[str, pl.Series]:
        """What the page needs to draw these centres, beyond their pins. Floats are degrees; the rest are integers."""
        return {}
