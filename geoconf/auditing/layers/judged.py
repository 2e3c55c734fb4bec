"""Judged rows, and the layers that they make."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import polars as pl

from geoconf.auditing.layers import centers, levels
from geoconf.auditing.layers.remembered import Remembered
from geoconf.auditing.layers.spool import Spool
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.tally import Tally
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.lines import geodesics
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE, ZONE_FIELDS, Status
from geoconf.model.input_columns import InputColumns
from geoconf.model.layer import Geometry, Layer, point_at, table_layer
from geoconf.model.number_types import NumberEvidence, NumberTypes, typed
from geoconf.model.schema import RANK, is_abstained, is_invalid, is_placed
from geoconf.regions.cut import Cut
from geoconf.zones import rows as zones

Centers = Callable[[], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class Judged:
    """Every row of a run with its radius and status, and the counts over them."""

    fitted: Fitted
    columns: InputColumns
    rows: Spool
    # Each batch's own centres. One that several batches share is here several times.
    partial_centers: Spool
    tally: Tally
    # Which text columns hold numbers in every readable row.
    numbers: NumberEvidence

    @classmethod
    def gather(cls, batches: Iterable[pl.DataFrame], fitted: Fitted, columns: InputColumns) -> Self:
        """Count and set aside batches that `fitted` has judged."""
        rows = Spool()
        partial_centers = Spool(searchable=True)
        tally = None
        numbers = NumberEvidence()
        for batch in batches:
            batch = centers.with_center_ids(batch, fitted)
            rows.append(batch.drop(zones.WORKING_COLUMNS, strict=False))
            partial_centers.append(centers.centers_of(batch, fitted.region))
            numbers += NumberEvidence.of(batch, columns)
            counts = Tally.of(batch, fitted, columns)
            tally = tally + counts if tally else counts
        assert tally is not None, "every table has a batch"
        columns = levels.beside_radii(zones.beside_zones(columns, fitted.zone_trust), fitted)
        return cls(fitted, columns, rows, partial_centers, tally, numbers)

    def under(self, checked: Fitted) -> Self:
        """The same rows, less the promises that the run's checks have taken back."""
        rows = self.rows
        if checked.zone_trust and checked.doubted_locales:
            rows = rows.with_column(zones.doubting(checked.doubted_locales))
        return replace(self, fitted=checked, rows=rows)

    def centers(self) -> Iterator[pl.DataFrame]:
        """The distinct centres, in parts that fit in memory."""
        return centers.merged(self.partial_centers.frames, self.partial_centers.n_rows)

    def row_layers(self) -> list[Layer]:
        """The layers in which a feature is a row."""
        return [self._placed(), self._truth(), self._misses(), self._abstained(), self._invalid()]

    def _placed(self) -> Layer:
        fields = ["row_no", "id", *GROUP_KEY, "status", "split", "center_id", "radius_m", "error_m"]
        fields += [*RESOLVED, *TRUE, *self.fitted.region.fields, *self.fitted.region.radius_fields]
        if self.fitted.zone_trust:
            fields += ZONE_FIELDS
        radii = levels.further_radii(self.fitted)
        derived = radii | {"guarantee": self.fitted.guarantee_at(0)}
        parts = partial(self._whole_rows, is_placed, [*fields, *derived], **derived)
        return Layer("placed", parts, point_at("resolved"))

    def _truth(self) -> Layer:
        fields = ["row_no", "id", "locale", "status", "error_m", *TRUE]
        parts = partial(self._brief_rows, pl.col("error_m").is_not_null(), fields)
        return Layer("truth", parts, point_at("true", private=True))

    def _misses(self) -> Layer:
        region = self.fitted.region
        ends = (*region.error_origin, *TRUE)
        fields = ["row_no", "id", "locale", "error_m", *ends]
        parts = partial(self._brief_rows, pl.col("status") == Status.MISSED, fields)
        lines = partial(_lines, region.earth, ends)
        return Layer("misses", parts, Geometry("MultiLineString", lines, ends))

    def _abstained(self) -> Layer:
        fields = ["row_no", "id", *GROUP_KEY, "reason", *TRUE]
        parts = partial(self._whole_rows, is_abstained, fields)
        return Layer("abstained", parts, point_at("true"))

    def _invalid(self) -> Layer:
        parts = partial(self._whole_rows, is_invalid, ["row_no", "reason"])
        return Layer("invalid", parts)

    def _brief_rows(self, wanted: pl.Expr, fields: list[str]) -> Iterator[pl.LazyFrame]:
        for rows in self.rows:
            yield rows.filter(wanted).select(fields)

    def _whole_rows(
        self, wanted: pl.Expr, fields: list[str], **derived: pl.Expr
    ) -> Iterator[pl.LazyFrame]:
        for rows in self.rows:
            kept = rows.filter(wanted).with_columns(**derived)
            # An invalid row's cells may hold anything, and are shown as they came.
            types = {} if wanted is is_invalid else self.numbers.types
            yield with_input_columns(kept, fields, self.columns, types)


def with_input_columns(
    rows: pl.LazyFrame, fields: list[str], columns: InputColumns, types: NumberTypes
) -> pl.LazyFrame:
    """geoconf's fields, then the user's columns, less those that a field stands in for."""
    if "input_file" in rows.collect_schema():
        fields = [*fields, "input_file"]
    sources: dict[str, list[str]] = {}
    for name, output in columns.output_names.items():
        if output not in fields:
            sources.setdefault(output, []).append(name)
    own = []
    for output, names in sources.items():
        cells = [typed(name, columns, types) for name in names]
        own.append(pl.coalesce(cells).alias(output))
    return rows.select(*fields, *own)


def candidates_layer(further: pl.DataFrame, columns: InputColumns) -> Layer:
    """The lines after each row's first, so that none is lost."""
    fields = ["row_no", "id", RANK, "reason", *RESOLVED]
    types = NumberEvidence.of(further, columns).types
    frame = with_input_columns(further.lazy(), fields, columns, types)
    return table_layer("candidates", frame, point_at("resolved"))


def circles_layer(centers: Centers, fitted: Fitted) -> Layer:
    """The region of each centre, at each level where its radius is finite."""
    region = fitted.region
    private = (*region.shape_columns, *region.radius_columns)
    geometry = Geometry("MultiPolygon", region.shapes, private)
    if isinstance(region, Cut):
        geometry = replace(geometry, shapes=Remembered(region.shapes), measured_on=region.earth)
    return Layer("circles", partial(_circle_parts, centers, fitted), geometry)


def _circle_parts(centers: Centers, fitted: Fitted) -> Iterator[pl.LazyFrame]:
    for part in centers():
        for level, coverage in enumerate(fitted.method.levels):
            radii = fitted.region.radii(fitted.radius(level))
            lines = part.lazy().select(
                "center_id",
                *GROUP_KEY,
                pl.lit(float(coverage)).alias("coverage"),
                *(radius.alias(name) for name, radius in radii.items()),
                *RESOLVED,
                "n_rows",
                "place",
                *fitted.region.fields,
                *fitted.region.shape_columns,
                level_no=pl.lit(level + 1, pl.Int64),
                guarantee=fitted.guarantee(),
                model_version=pl.lit(fitted.model_version, pl.String),
            )
            yield lines.drop_nulls("radius_m")


def _lines(earth: Earth, ends: tuple[str, ...], frame: pl.DataFrame) -> Shapes:
    coordinates = [frame[name].to_numpy() for name in ends]
    return geodesics(earth, *coordinates)
