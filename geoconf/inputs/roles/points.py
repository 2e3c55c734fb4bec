"""The places in a table where a point can be, and reading a point from one."""

import re
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from geoconf.inputs.containers.geometry import crs_name, parse_crs, to_degrees
from geoconf.inputs.containers.table import Table
from geoconf.inputs.roles.coordinates import degrees, looks_like_points, split_cells
from geoconf.table import headings
from geoconf.table.cells import as_text
from geoconf.table.fields import INPUT, Reason
from geoconf.table.numbers import is_failure_word


@dataclass(frozen=True)
class Point:
    """Two columns, or one, named twice, whose cells hold both coordinates."""

    lat: str
    lon: str
    crs: str | None = None

    def __str__(self) -> str:
        return (self.lat if self.lat == self.lon else f"{self.lat}, {self.lon}") + (
            f" in {self.crs}" if self.crs else ""
        )

    @property
    def words(self) -> set[str]:
        """What its name says, beyond the axis."""
        axis = None if self.lat == self.lon else headings.axis_of(self.lat)
        return set(headings.words(axis[2] if axis else self.lat))

    @property
    def stem(self) -> str:
        """Its key in `Table.geometries`, if it is a geometry."""
        return self.lat.removesuffix("_lat")

    def flags(self, side: str) -> str:
        roles = {"point": self.lat} if self.lat == self.lon else {"lat": self.lat, "lon": self.lon}
        pairs = (f"{side}_{role}={name}" for role, name in roles.items())
        return " ".join(
            f"--column {pair}" if re.fullmatch(r"[\w=.]+", pair) else f'--column "{pair}"' for pair in pairs
        )

    def with_crs(self, table: Table, crs: str | None) -> Self:
        """`--crs` is for coordinates that have none of their own and, if it is projected, are not degrees."""
        if crs is None or table.geometries.get(self.stem):
            return self
        sample = self.read(table.sample).drop_nulls(["lat", "lon"]).filter(pl.col("absence").is_null())
        in_degrees = sample.select((pl.max_horizontal(pl.col("lat", "lon").abs()) <= 180).mean()).item()
        if (in_degrees or 0) > 0.5 and not parse_crs(crs).is_geographic:
            return self
        return replace(self, crs=crs_name(crs))

    def read(self, batch: pl.DataFrame) -> pl.DataFrame:
        """`lat` and `lon` as given, with `absence` where there is no point and `problem` where it is unsound."""
        cells = batch[INPUT + self.lat], batch[INPUT + self.lon]
        if self.lat == self.lon:
            cells = split_cells(cells[0], lon_first=bool(re.search("(lon|lng).*lat", self.lat.lower())))
        lat, lon = degrees(cells[0], "NS"), degrees(cells[1], "EW")
        if self.crs:
            lat, lon = (pl.Series(v, nan_to_null=True) for v in to_degrees(lat.to_numpy(), lon.to_numpy(), self.crs))
        point = pl.DataFrame({"lat": lat, "lon": lon})
        y, x = pl.col("lat"), pl.col("lon")
        sound = (y.abs() <= 90) & (x.abs() <= 180) & ~((y == x) & ((x == 0) | (x == -1)))
        odd = point.select(~sound.fill_null(False)).to_series().arg_true()
        verdicts = self._explained(point[odd], *(as_text(half.gather(odd)) for half in cells))
        blank = pl.repeat(None, len(point), dtype=pl.String, eager=True)
        return point.with_columns(blank.clone().scatter(odd, each).alias(each.name) for each in verdicts)

    def _explained(self, point: pl.DataFrame, lat_text: pl.Series, lon_text: pl.Series) -> pl.DataFrame:
        y, x, y_text, x_text = pl.col("lat"), pl.col("lon"), pl.col("lat_text"), pl.col("lon_text")
        y_absent, x_absent = pl.col("lat_word") | y_text.is_null(), pl.col("lon_word") | x_text.is_null()

        def fault(column: str, text: pl.Expr, why: str) -> pl.Expr:
            return pl.concat_str(pl.lit(f'{column} "'), text.fill_null("").str.head(60), pl.lit(f'" {why}'))

        absence = (
            pl.when(y_text.is_null() & x_text.is_null())
            .then(pl.lit(Reason.BLANK_POINT.value))
            .when((y == 0) & (x == 0))
            .then(pl.lit(Reason.ZERO_POINT.value))
            .when((y_absent & x_absent) | ((y == -1) & (x == -1)))
            .then(pl.lit(Reason.FAILURE_VALUE.value))
        )
        problem = (
            pl.when(absence.is_not_null())
            .then(None)
            .when(y.is_null())
            .then(fault(self.lat, y_text, "is not a latitude; write one like 48.85 or 48°51'N"))
            .when(x.is_null())
            .then(fault(self.lon, x_text, "is not a longitude; write one like 2.35 or 2°21'E"))
            .when(y.abs() > 90)
            .then(fault(self.lat, y_text, "is beyond ±90°"))
            .otherwise(fault(self.lon, x_text, "is beyond ±180°"))
        )
        texts = point.with_columns(
            lat_text=lat_text,
            lon_text=lon_text,
            lat_word=is_failure_word(lat_text),
            lon_word=is_failure_word(lon_text),
        )
        return texts.select(absence=absence, problem=problem)


def points_in(table: Table) -> list[Point]:
    """Every pair of columns named like coordinates, and every column of whole points."""
    pairs = [Point(lat, lon) for lat, lon in headings.point_pairs(table.columns)]
    paired = {name for pair in pairs for name in (pair.lat, pair.lon)}
    cells = (name for name in table.columns if name not in paired and looks_like_points(table.sample[INPUT + name]))
    return [*pairs, *(Point(name, name) for name in cells)]
