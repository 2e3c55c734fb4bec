"""The interface of a region: how it is fitted, scored, drawn, described and stored.

Code outside this package uses only what is declared here, and never asks which kind it has. To add a
kind, write a subclass in this package, list it in `kinds.KINDS`, and draw it in
writing/web/map/js/regions/KIND.js. tests/regions/test_every_kind.py then tests it with the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import polars as pl

from geoconf.arrays import Geometries
from geoconf.geodesy.earth import BY_NAME, Earth
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.notice import Notice
from geoconf.options import Method

INNER_RADIUS = "inner_radius_m"


@dataclass(frozen=True)
class PageData:
    """What a region's JavaScript module needs beyond the pins and the radii, by its name there."""

    # Float64 columns are degrees. Any other measure must be Float32 or an integer.
    columns: dict[str, pl.Series] = field(default_factory=dict)
    # Each list is read by `PolygonList` in polygon.js.
    polygons: dict[str, Geometries] = field(default_factory=dict)


@dataclass(frozen=True)
class Region(ABC):
    """A family of nested shapes round a row's pin, one for each radius.

    These are the nested prediction sets of Gupta, Kuchibhotla and Ramdas (Pattern Recognition, 2022).
    The guarantee rests on one rule, which the score and the shapes must keep together: a true point
    lies in the shape of a radius exactly when its score is at most that radius.

    An audit calls `scored`, `fit_without_labels`, `fit` if the kind `needs_training`, and then
    `scored_in_groups`. It calibrates radii on the scores, and last calls `with_savings`. `apply` only
    scores.
    """

    earth: Earth

    # The name of its JavaScript module.
    kind: ClassVar[str]
    # Whether some labelled rows must be set aside for `fit`. They then neither calibrate nor test.
    needs_training: ClassVar[bool] = False
    # Whether the score equals `error_m`, so that a radius can be recomputed from exported errors.
    score_is_error: ClassVar[bool] = False
    # Whether rows of one group have radii of different sizes, each with its own `allowance`.
    varies_by_row: ClassVar[bool] = False
    # The metres that `radii` adds to a row's calibrated radius.
    allowance: ClassVar[pl.Expr] = pl.lit(0.0)
    # The columns from scoring that users see in `placed` alone, as rows with one shape may differ in them.
    row_fields: ClassVar[tuple[str, ...]] = ()
    # Whether each shape of the `circles` layer is measured, for the field `area_km2`.
    has_area_field: ClassVar[bool] = False
    # The further columns that `radii` returns: those that users see, and those only used to draw.
    radius_fields: ClassVar[tuple[str, ...]] = ()
    radius_columns: ClassVar[tuple[str, ...]] = ()
    # The further fields of the radii table, which `with_table_columns` fills.
    table_fields: ClassVar[tuple[str, ...]] = ()

    # Choosing and fitting

    @classmethod
    @abstractmethod
    def is_asked_for(cls, method: Method, has_boundaries: bool) -> bool:
        """Return whether a run with these options asks for this kind."""

    @classmethod
    def of(cls, method: Method) -> Self:
        """Return the region for these options, before anything is fitted."""
        return cls(BY_NAME[method.earth])

    def with_boundaries(self, polygons: Polygons | None) -> Self:
        """Return the region with the user's boundary layer, if it has a use for one."""
        return self

    def fit_without_labels(self, rows: pl.DataFrame) -> Self:
        """Return the region with what it learns from all the grouped rows. It must read no true point."""
        return self

    def fit(self, training: pl.DataFrame, method: Method, fewest_rows: int) -> Self:
        """Return the region with its parameters learned from the scored training rows.

        The rows are in random order within each group. A group with fewer than `fewest_rows` of them
        has too few to learn from.
        """
        return self

    def for_scale_model(self, rows: pl.DataFrame, first_split: pl.Series) -> pl.DataFrame:
        """Return the rows with the `score` and `split` from which adaptive radii should be learned.

        `first_split` is the split from before any rows were set aside for `fit`.
        """
        return rows

    def with_savings(
        self,
        rows: pl.DataFrame,
        groups: pl.DataFrame,
        radii: Sequence[pl.Expr],
        plain_radii: Callable[[], Sequence[pl.Expr]],
    ) -> Self:
        """Return the region with the area that it saves in each group, if it reports that.

        `radii` gives a row's calibrated radius at each level. `plain_radii` calibrates plain circles
        on the same rows, and returns theirs.
        """
        return self

    # Scoring

    @abstractmethod
    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with `error_m`, `score` and this kind's own columns.

        `error_m` is the distance that users see. `score` is the nonconformity score: the smallest
        radius whose shape holds the true point. Both are null unless a row has a pin and a true point.
        """

    def scored_in_groups(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return scored, grouped rows with any part of the score that depends on what `fit` learned."""
        return rows

    def contains(self, radius: pl.Expr) -> pl.Expr:
        """Return whether each scored row's true point lies in its shape of this radius."""
        return pl.col("score") <= radius

    @property
    def error_origin(self) -> PointColumns:
        """The columns of the point from which `error_m` is measured."""
        return RESOLVED

    # Shapes

    @abstractmethod
    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """Return a polygon for each line, which has a pin, `radii`, `fields` and `shape_columns`.

        It must hold the whole of the exact shape, and may be wider by the margin of geodesy/circles.py.
        """

    def radii(self, full: pl.Expr) -> dict[str, pl.Expr]:
        """Return the radius columns of a shape whose calibrated radius is `full`.

        No part of the shape is further than `radius_m` from a pin. A shape that lacks some points
        within `radius_m` must also return `inner_radius_m`, within which it lacks none, and list it
        in `radius_fields`.
        """
        return {"radius_m": full}

    @property
    def inner_radius(self) -> str:
        """The name of the field that says how far the shape reaches in every direction."""
        return INNER_RADIUS if INNER_RADIUS in self.radius_fields else "radius_m"

    @property
    def most_pins(self) -> int:
        """How many of a row's ranked candidates its shape is drawn round."""
        return 1

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the `lat` and `lon` of each row's pins in order, with the row's position as `owner`."""
        return rows.select(owner=pl.row_index(), lat=RESOLVED.lat, lon=RESOLVED.lon).drop_nulls()

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield float columns that tell apart the shapes of rows with the same pin, group and radius."""
        return iter(())

    def page_data(self, centers: pl.DataFrame, radii: list[pl.Series]) -> PageData:
        """Return what the web map needs to draw these centres, given their full radii at each level."""
        return PageData()

    # Fields and words

    @property
    def fields(self) -> tuple[str, ...]:
        """The columns from scoring that users see in `placed` and `circles`."""
        return ()

    @property
    def shape_columns(self) -> tuple[str, ...]:
        """The columns from scoring that are only used to draw the shape."""
        return ()

    def with_table_columns(self, lines: pl.DataFrame, level: int) -> pl.DataFrame:
        """Return one level's lines of the radii table with `table_fields`, and with `nearest_miss_m`.

        That is the smallest error with which a true point can fall outside the line's region.
        """
        return lines.with_columns(nearest_miss_m=self.radii(pl.col("radius_m"))[self.inner_radius])

    @property
    def has_savings(self) -> bool:
        """Whether the radii table has an `area_saved` that is worth showing."""
        return False

    @property
    def guarantee_clause(self) -> str | None:
        """The words that the guarantee must add about the shape, if it is not a plain circle."""
        return None

    def notices(self, grouped: bool, rows_to_fit: int) -> list[Notice]:
        """Return what the user should know about the fit.

        `grouped` says whether locales are divided into groups. A group needs about `rows_to_fit`
        labelled rows before any are set aside for `fit`.
        """
        return []

    # Storage

    def to_document(self) -> dict[str, Any]:
        """Return what `fit` learned, as entries for the top level of calibration.json."""
        return {}

    def restored(self, document: Mapping[str, Any]) -> Self:
        """Return the region with the entries that `to_document` wrote. Raise ValueError if unsound."""
        return self

    def errors(self, rows: pl.DataFrame) -> pl.Series:
        """Return the metres from each row's first pin to its true point, or null if it lacks either."""
        ends = [rows[name].to_numpy() for name in (*RESOLVED, *TRUE)]
        return pl.Series(self.earth.distance(*ends), nan_to_null=True)
