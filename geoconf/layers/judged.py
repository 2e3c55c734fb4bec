"""Judged rows, and the layers that they make."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.geodesy.circles import circles, unions
from geoconf.geodesy.earth import BY_NAME, Earth
from geoconf.geodesy.lines import geodesics
from geoconf.geodesy.shapes import Shapes
from geoconf.layers import centers
from geoconf.layers.layer import Geometry, Layer, point_at, table_layer
from geoconf.layers.spool import Spool
from geoconf.layers.tally import Tally
from geoconf.table.fields import INPUT, RESOLVED, TRUE, Outcome, Status
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import OTHER_LATS, OTHER_LONS, RANK


@dataclass(frozen=True)
class Judged:
    fitted: Fitted
    columns: InputColumns
    rows: Spool
    partial_centers: Spool
    tally: Tally

    @classmethod
    def gather(cls, batches: Iterable[pl.DataFrame], fitted: Fitted, columns: InputColumns) -> Self:
        rows, partial_centers, tally = Spool(), Spool(), None
        for batch in batches:
            batch = centers.with_center_ids(batch, fitted)
            rows.append(batch)
            partial_centers.append(centers.centers_of(batch), searchable=True)
            counts = Tally.of(batch, fitted, columns)
            tally = tally + counts if tally else counts
        assert tally is not None, "every table has a batch"
        return cls(fitted, columns, rows, partial_centers, tally)

    def centers(self) -> Iterator[pl.DataFrame]:
        return centers.merged(self.partial_centers.frames, self.partial_centers.n_rows)

    def row_layers(self) -> list[Layer]:
        method, counts = self.fitted.method, self.tally.counts
        outcome, several = pl.col("outcome"), method.candidates > 1
        head = ["row_no", "id", *GROUP_KEY]
        placed = [*head, "status", "split", "center_id", "radius_m", "error_m", *RESOLVED, *TRUE]
        brief = ["row_no", "id", "locale"]
        line = (*(["nearest_lat", "nearest_lon"] if several else RESOLVED), *TRUE)
        return [
            Layer(
                "placed",
                self._parts(outcome == Outcome.PLACED, placed + ["n_candidates"] * several, with_inputs=True),
                point_at("resolved"),
                counts["placed"],
            ),
            Layer(
                "truth",
                self._parts(pl.col("error_m").is_not_null(), [*brief, "status", "error_m", *TRUE]),
                point_at("true", private=True),
                counts["checked"],
            ),
            Layer(
                "misses",
                self._parts(pl.col("status") == Status.MISSED, [*brief, "error_m", *line]),
                Geometry("MultiLineString", partial(_lines, BY_NAME[method.earth], line), line),
            ),
            Layer(
                "abstained",
                self._parts(outcome == Outcome.ABSTAINED, [*head, "reason", *TRUE], with_inputs=True),
                point_at("true"),
            ),
            Layer("invalid", self._parts(outcome == Outcome.INVALID, ["row_no", "reason"], with_inputs=True)),
        ]

    def _parts(
        self, wanted: pl.Expr, fields: list[str], with_inputs: bool = False
    ) -> Callable[[], Iterator[pl.LazyFrame]]:
        def parts() -> Iterator[pl.LazyFrame]:
            for rows in self.rows:
                chosen = rows.filter(wanted)
                yield (with_input_columns(chosen, fields, self.columns) if with_inputs else chosen.select(fields))

        return parts


def with_input_columns(rows: pl.LazyFrame, fields: list[str], columns: InputColumns) -> pl.LazyFrame:
    """geoconf's fields, then the user's columns, less those that a field stands in for."""
    fields = fields + ["input_file"] * ("input_file" in rows.collect_schema())
    sources: dict[str, list[str]] = {}
    for name, output in columns.output_names.items():
        if output not in fields:
            sources.setdefault(output, []).append(INPUT + name)
    return rows.select(*fields, *(pl.coalesce(names).alias(output) for output, names in sources.items()))


def candidates_layer(further: pl.DataFrame, columns: InputColumns) -> Layer:
    """The lines after each row's first, so that none is lost."""
    frame = with_input_columns(further.lazy(), ["row_no", "id", RANK, "reason", *RESOLVED], columns)
    return table_layer("candidates", frame, point_at("resolved"))


def circles_layer(centers: Callable[[], Iterable[pl.DataFrame]], fitted: Fitted) -> Layer:
    method = fitted.method
    several = method.candidates > 1
    private = (OTHER_LATS, OTHER_LONS) * several

    def parts() -> Iterator[pl.LazyFrame]:
        for part in centers():
            for level, coverage in enumerate(method.levels):
                lines = part.lazy().select(
                    "center_id", *GROUP_KEY, pl.lit(float(coverage)).alias("coverage"),
                    fitted.radius(level).alias("radius_m"), *RESOLVED, "n_rows", "place",
                    *["n_candidates"] * several, *private, level_no=pl.lit(level + 1, pl.Int64),
                    guarantee=fitted.guarantee(), model_version=pl.lit(fitted.model_version, pl.String),
                )  # fmt: skip
                yield lines.drop_nulls("radius_m")

    return Layer("circles", parts, Geometry("MultiPolygon", partial(_regions, BY_NAME[method.earth]), private))


def _regions(earth: Earth, frame: pl.DataFrame) -> Shapes:
    if OTHER_LATS not in frame.columns:
        return circles(earth, *(frame[name].to_numpy() for name in (*RESOLVED, "radius_m")))
    each = frame.select(
        lat=pl.concat_list(RESOLVED.lat, OTHER_LATS),
        lon=pl.concat_list(RESOLVED.lon, OTHER_LONS),
        radius="radius_m",
    ).explode("lat", "lon")
    lat, lon, radius = (column.to_numpy() for column in each)
    return unions(earth, lat, lon, radius, frame["n_candidates"].to_numpy())


def _lines(earth: Earth, ends: tuple[str, ...], frame: pl.DataFrame) -> Shapes:
    return geodesics(earth, *(frame[name].to_numpy() for name in ends))
