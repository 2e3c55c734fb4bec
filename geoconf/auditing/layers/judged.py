"""A run's judged rows, which have their radius and status, and the layers that are made of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Self

import polars as pl

from geoconf.annotating.table import added_columns
from geoconf.auditing.layers import centers
from geoconf.auditing.layers.shape_cache import ShapeCache
from geoconf.auditing.layers.spool import Spool
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.tally import Tally
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.lines import geodesics
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE, ZONE_FIELDS, Field, Status, fields_of
from geoconf.model.input_columns import InputColumns
from geoconf.model.layer import Geometry, Layer, point_at, table_layer
from geoconf.model.number_types import NumberEvidence, NumberTypes, typed
from geoconf.model.observations import is_abstained, is_invalid, is_placed
from geoconf.zones import row_status as zones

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
        """Count the batches that `fitted` has judged, and keep them in memory or on disk."""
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
        columns = zones.beside_zones(columns, fitted.zone_trust)
        reserved = columns.also_reserved.union(field.name for field in _further_radii(fitted))
        columns = replace(columns, also_reserved=reserved.union(fitted.region.row_fields))
        return cls(fitted, columns, rows, partial_centers, tally, numbers)

    def under(self, checked: Fitted) -> Self:
        """Return the same rows under `checked`, in which some guarantees may have been withdrawn."""
        rows = self.rows
        if checked.zone_trust and checked.doubted_locales:
            rows = rows.with_column(zones.doubting(checked.doubted_locales))
        return replace(self, fitted=checked, rows=rows)

    def centers(self) -> Iterator[pl.DataFrame]:
        """The distinct centres, in parts that fit in memory."""
        return centers.merged(self.partial_centers.frames, self.partial_centers.n_rows)

    def row_layers(self) -> list[Layer]:
        """Return the layers in which each feature is an input row."""
        region = self.fitted.region
        ends = (*region.error_origin, *TRUE)
        lines = Geometry("MultiLineString", partial(_lines, region.earth, ends), ends)
        is_labelled = pl.col("error_m").is_not_null()
        return [
            self._with_input("placed", is_placed, point_at("resolved")),
            self._without_input("truth", is_labelled, point_at("true", private=True)),
            self._without_input("misses", pl.col("status") == Status.MISSED, lines),
            self._with_input("abstained", is_abstained, point_at("true")),
            self._with_input("invalid", is_invalid, None),
        ]

    def verdicts(self) -> Iterator[pl.DataFrame]:
        """Yield the columns that the annotated table adds, for every row in order."""
        radii = {"radius_m": pl.col("radius_m")}
        radii |= {field.name: field.values for field in _further_radii(self.fitted)}
        columns = added_columns(radii, list(self.fitted.withdrawn))
        for rows in self.rows:
            yield rows.select(columns).collect()

    def fields(self, layer: str) -> list[Field]:
        """Return the fields that a layer of input rows has in this run, in order."""
        fitted = self.fitted
        present = [*fitted.region.fields, *fitted.region.radius_fields, *fitted.region.row_fields]
        if fitted.zone_trust:
            present += ZONE_FIELDS
        if "input_file" in self.rows.frames[0].collect_schema():
            present.append("input_file")
        fields = []
        for field in fields_of(layer, present):
            if field.name == "guarantee":
                fields += _further_radii(fitted)
            fields.append(field)
        return fields

    def _without_input(self, name: str, wanted: pl.Expr, geometry: Geometry) -> Layer:
        """Return a layer of the wanted rows that has only geoconf's own fields."""
        columns = [*(field.values for field in self.fields(name)), *geometry.private]
        selected = methodcaller("select", columns)
        return Layer(name, partial(self._parts, wanted, selected), geometry)

    def _with_input(self, name: str, wanted: pl.Expr, geometry: Geometry | None) -> Layer:
        """Return a layer of the wanted rows that also has all the user's columns."""
        # An invalid row's cells may hold anything, and are shown as they came.
        types = {} if name == "invalid" else self.numbers.types
        selected = partial(
            _with_input_columns, fields=self.fields(name), columns=self.columns, types=types
        )
        return Layer(name, partial(self._parts, wanted, selected), geometry)

    def _parts(
        self, wanted: pl.Expr, selected: Callable[[pl.LazyFrame], pl.LazyFrame]
    ) -> Iterator[pl.LazyFrame]:
        guarantee = self.fitted.guarantee_at(0)
        for rows in self.rows:
            yield selected(rows.filter(wanted).with_columns(guarantee=guarantee))


def _further_radii(fitted: Fitted) -> list[Field]:
    """Return a field for the radius at each level after the first, such as `radius_99_5_m` for 99.5%."""
    fields = []
    for level, coverage in enumerate(fitted.method.levels[1:], start=1):
        percent = f"{float(coverage * 100):.12f}".rstrip("0").rstrip(".")
        name = f"radius_{percent.replace('.', '_')}_m"
        radius = fitted.region.radii(fitted.radius(level))["radius_m"]
        fields.append(
            Field(name, pl.Float64, f"{percent}% radius (m)", ("placed",), formula=radius)
        )
    return fields


def _with_input_columns(
    rows: pl.LazyFrame, fields: Sequence[Field], columns: InputColumns, types: NumberTypes
) -> pl.LazyFrame:
    """Select geoconf's fields and then the user's columns, except those that only repeat a field."""
    taken = {field.name for field in fields}
    sources: dict[str, list[str]] = {}
    for name, output in columns.output_names.items():
        if output not in taken:
            sources.setdefault(output, []).append(name)
    own = []
    for output, names in sources.items():
        cells = [typed(name, columns, types) for name in names]
        own.append(pl.coalesce(cells).alias(output))
    return rows.select(*(field.values for field in fields), *own)


def candidates_layer(further: pl.DataFrame, columns: InputColumns) -> Layer:
    """Return the layer of each row's candidates after its first, so that no input line is lost."""
    fields = fields_of("candidates", further.columns)
    types = NumberEvidence.of(further, columns).types
    frame = _with_input_columns(further.lazy(), fields, columns, types)
    return table_layer("candidates", frame, point_at("resolved"))


def circles_layer(centers: Centers, fitted: Fitted, n_readers: int = 1) -> Layer:
    """Return the layer of each centre's shape, at each level where its radius is finite.

    Shapes that are slow to draw are shared by the `n_readers` formats that will write the layer.
    """
    region = fitted.region
    private = (*region.shape_columns, *region.radius_columns)
    geometry = Geometry("MultiPolygon", region.shapes, private)
    if region.has_area_field:
        shapes = ShapeCache(region.shapes, n_readers)
        geometry = replace(geometry, shapes=shapes, measured_on=region.earth)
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
