"""Find the points in a table, read their coordinates, and refuse those that are not degrees."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, Reason
from geoconf.model.notice import Notice
from geoconf.model.numbers import is_failure_word
from geoconf.model.observations import NO_TEXT
from geoconf.reading.containers.geometry import (
    DEGREES,
    NO_DATA,
    crs_name,
    datum_error_m,
    in_area_of_use,
    parse_crs,
    stated_srids,
    to_degrees,
    with_datum,
)
from geoconf.reading.containers.table import PROBLEM, Table
from geoconf.reading.coordinates import degrees, looks_like_points, split_cells
from geoconf.units import counted

LAT = pl.col("lat")
LON = pl.col("lon")
# What geocoders write when they have no point.
IS_ZERO = (LAT == 0) & (LON == 0)
IS_MINUS_ONE = (LAT == -1) & (LON == -1)
IS_NO_DATA = LAT.is_in(NO_DATA) & LON.is_in(NO_DATA)
LONGEST_QUOTE = 60
# In the words of a heading. The `lon` of `london_latlon` is no axis.
LON_FIRST = re.compile(r"(lon|lng).*lat(?!(itude)? ?(lon|long|longitude|lng)\b)")
# In the words of a heading, joined by spaces.
BOX_CORNER = re.compile(
    r"\b(min|max|ne|sw|bbox|bounds|extent|envelope)\b|bounding|view ?port|map ?view|(north|south) ?(east|west)"
)

FEW_OUT_OF_RANGE = 5

WKT_SHAPE = r"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?(?:LINESTRING|POLYGON)\b"
EWKB_SHAPE = r"(?i)^010[2356]0000[02468ace]0"
SHAPES_NOTICE = Notice(
    "truth_shapes",
    "The truth holds polygons or lines. Each was reduced to one point on it, so a pin that lies "
    "inside its true shape still has an error, and the radii reach that point.",
)


@dataclass(frozen=True)
class Point:
    """Where a table holds a point: its latitude and longitude columns, and their CRS.

    If one column holds both coordinates, `lat` and `lon` both name it. `crs` is None unless the
    coordinates must be converted from `--crs` or from their `srid`.
    """

    lat: str
    lon: str
    crs: str | None = None
    # The stated accuracy of the transform that brings it to WGS 84.
    datum_error_m: float = field(default=0.0, compare=False)
    # What its cells state, if they are EWKB or start with `SRID=`.
    srid: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        text = self.lat if self.in_one_cell else f"{self.lat}, {self.lon}"
        if self.crs:
            text += f" in {self.crs}"
        return text

    @property
    def columns(self) -> tuple[str, str]:
        """The names of the latitude and longitude columns."""
        return self.lat, self.lon

    @property
    def in_one_cell(self) -> bool:
        """Whether one column holds both coordinates."""
        return self.lat == self.lon

    @property
    def words(self) -> set[str]:
        """The words of its heading apart from the axis, such as `gps` for `gps_lat`."""
        heading = None if self.in_one_cell else headings.axis_of(self.lat)
        return set(headings.words(heading.rest if heading else self.lat))

    @property
    def geometry_name(self) -> str:
        """The name of the geometry that its columns were made from, if they were."""
        return self.lat.removesuffix("_lat")

    def is_geometry_of(self, table: Table) -> bool:
        """Whether its columns were made from one of the table's geometries."""
        return self.geometry_name in table.geometries

    def flags(self, side: str) -> str:
        """Return the `--column` flags that make this the "true" or the "resolved" point."""
        if self.in_one_cell:
            return _flag(f"{side}_point={self.lat}")
        return " ".join([_flag(f"{side}_lat={self.lat}"), _flag(f"{side}_lon={self.lon}")])

    def with_crs(self, table: Table, crs: str | None) -> Self:
        """Return the point with the user's `--crs`, if that applies to it.

        It does not apply to a geometry that states its own CRS. Nor does a projected CRS apply to
        columns that hold degrees. A CRS that puts most points outside its area of use is refused.
        """
        point = self._converted(table, crs)
        system = point.crs or table.geometries.get(self.geometry_name)
        if system is None or system in DEGREES:
            return point
        sound = point.read(table.sample).filter(
            pl.all_horizontal(pl.col("absence", "problem").is_null())
        )
        if sound.is_empty():
            return point
        lat, lon = sound.select(pl.col("lat", "lon").quantile(0.5)).row(0)
        return replace(point, datum_error_m=datum_error_m(system, lat, lon))

    def _converted(self, table: Table, crs: str | None) -> Self:
        if self.in_one_cell and (srids := stated_srids(as_text(table.sample[INPUT + self.lat]))):
            stated = with_datum(crs_name(f"EPSG:{min(srids)}"), crs, table.name)
            return replace(self, crs=None if stated in DEGREES else stated, srid=min(srids))
        if crs is None or table.geometries.get(self.geometry_name):
            return self
        converted = replace(self, crs=crs_name(crs))
        if parse_crs(crs).is_geographic:
            return converted
        given = self.read(table.sample).filter(pl.col("absence").is_null())
        given = given.drop_nulls(["lat", "lon"])
        on_grid = given.filter((LAT.abs() > 180) | (LON.abs() > 180))
        lat, lon = to_degrees(on_grid["lat"].to_numpy(), on_grid["lon"].to_numpy(), crs)
        n_in_area = in_area_of_use(lat, lon, crs).sum()
        is_mostly_degrees = len(on_grid) * 2 < len(given)
        if is_mostly_degrees:
            return converted if n_in_area else self
        if n_in_area * 2 < len(on_grid):
            raise _outside_its_area(table, self, crs)
        return converted

    def read(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Read the point from each line of a batch.

        Returns `lat` and `lon` in degrees, `absence` (why the line has no point) and `problem`
        (why its point is invalid). The last two are null for a sound point.
        """
        lat_cells, lon_cells = self._halves(batch)
        points = self._in_degrees(lat_cells, lon_cells)
        # Only the few odd points meet the slow work on text.
        odd = _odd_positions(points)
        described = points[odd].with_columns(
            lat_text=as_text(lat_cells.gather(odd)),
            lon_text=as_text(lon_cells.gather(odd)),
        )
        absence = _absence(described)
        problem = pl.when(absence.is_null()).then(self._problem())
        verdicts = described.select(absence=absence, problem=problem)
        return points.with_columns(_scattered(each, odd, len(points)) for each in verdicts)

    def _halves(self, batch: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        if not self.in_one_cell:
            return batch[INPUT + self.lat], batch[INPUT + self.lon]
        if self.srid and (others := stated_srids(as_text(batch[INPUT + self.lat])) - {self.srid}):
            raise GeoconfError(
                f"The column {self.lat} mixes the SRIDs {listed(sorted({self.srid, *others}))}. "
                "Export it in one, with ST_Transform."
            )
        lon_first = LON_FIRST.search(" ".join(headings.words(self.lat))) is not None
        return split_cells(batch[INPUT + self.lat], lon_first)

    def _in_degrees(self, lat_cells: pl.Series, lon_cells: pl.Series) -> pl.DataFrame:
        lat = degrees(lat_cells, "NS")
        lon = degrees(lon_cells, "EW")
        if self.crs is None:
            return pl.DataFrame({"lat": lat, "lon": lon})
        north, east = to_degrees(lat.to_numpy(), lon.to_numpy(), self.crs)
        return pl.DataFrame({"lat": north, "lon": east}).fill_nan(None)

    def _problem(self) -> pl.Expr:
        return (
            pl.when(LAT.is_null())
            .then(
                _fault(self.lat, "lat_text", "is not a latitude; write one like 48.85 or 48°51'N")
            )
            .when(LON.is_null())
            .then(_fault(self.lon, "lon_text", "is not a longitude; write one like 2.35 or 2°21'E"))
            .when(LAT.abs() > 90)
            .then(_fault(self.lat, "lat_text", "is beyond ±90°"))
            .otherwise(_fault(self.lon, "lon_text", "is beyond ±180°"))
        )


def no_points(n_rows: int) -> pl.DataFrame:
    """Return what `Point.read` would, all null, for a table that lacks the point."""
    no_number = pl.repeat(None, n_rows, dtype=pl.Float64)
    points = pl.select(lat=no_number, lon=no_number)
    return points.with_columns(absence=NO_TEXT, problem=NO_TEXT)


def points_in(table: Table) -> list[Point]:
    """Find every pair of coordinate columns, and every column that holds whole points.

    The corners of bounding boxes are left out.
    """
    points = [Point(lat, lon) for lat, lon in headings.point_pairs(table.columns)]
    paired = {name for point in points for name in point.columns}
    for name in table.columns:
        if name not in paired and looks_like_points(table.sample[INPUT + name]):
            points.append(Point(name, name))
    return [point for point in points if not _is_corner(point, table)]


def _is_corner(point: Point, table: Table) -> bool:
    """Whether the point is a box's corner: named like one, or a `north` that has a `south`."""
    heading = None if point.in_one_cell else headings.axis_of(point.lat)
    name = " ".join(headings.words(point.lat))
    if BOX_CORNER.search(heading.rest if heading else name):
        return True
    opposite = name.replace("north", "south")
    return opposite != name and headings.first_named(table.columns, [opposite]) is not None


def _outside_its_area(table: Table, point: Point, crs: str) -> GeoconfError:
    name = parse_crs(crs).name
    return GeoconfError(
        f"{table.name}: --crs {crs[:80]} ({name}) puts most of {point} outside the area that it is meant for. "
        "Name the system that they were written in or, if north and east are swapped, name them with --column."
    )


def _flag(pair: str) -> str:
    needs_quotes = not re.fullmatch(r"[\w=.]+", pair)
    return f'--column "{pair}"' if needs_quotes else f"--column {pair}"


def _odd_positions(points: pl.DataFrame) -> pl.Series:
    on_earth = (LAT.abs() <= 90) & (LON.abs() <= 180)
    is_sound = on_earth & ~IS_ZERO & ~IS_MINUS_ONE
    return points.select(~is_sound.fill_null(False)).to_series().arg_true()


def _absence(described: pl.DataFrame) -> pl.Expr:
    lat_text = described["lat_text"]
    lon_text = described["lon_text"]
    is_blank = lat_text.is_null() & lon_text.is_null()
    is_failure = _says_nothing(lat_text) & _says_nothing(lon_text)
    return (
        pl.when(is_blank)
        .then(pl.lit(Reason.BLANK_POINT.value))
        .when(IS_ZERO)
        .then(pl.lit(Reason.ZERO_POINT.value))
        .when(IS_MINUS_ONE | IS_NO_DATA | is_failure)
        .then(pl.lit(Reason.FAILURE_VALUE.value))
    )


def _says_nothing(text: pl.Series) -> pl.Series:
    return text.is_null() | is_failure_word(text)


def _fault(column: str, text_column: str, why: str) -> pl.Expr:
    quote = pl.col(text_column).fill_null("").str.head(LONGEST_QUOTE)
    return pl.concat_str(pl.lit(f'{column} "'), quote, pl.lit(f'" {why}'))


def _scattered(texts: pl.Series, positions: pl.Series, length: int) -> pl.Series:
    blank = pl.repeat(None, length, dtype=pl.String, eager=True)
    return blank.scatter(positions, texts).alias(texts.name)


def points_of(lines: pl.DataFrame, point: Point) -> pl.DataFrame:
    """Read the points of a truth file or gazetteer, as `Point.read` does.

    A line that the container found damaged, such as one with shifted cells, has that problem and
    no point.
    """
    points = point.read(lines)
    if PROBLEM not in lines.columns:
        return points
    damage = lines[PROBLEM]
    return points.with_columns(
        pl.when(damage.is_null()).then(pl.col("lat", "lon", "absence")),
        problem=pl.coalesce(damage, "problem"),
    )


def refuse_misread_point(points: pl.DataFrame, point: Point, name: str) -> None:
    """Refuse points of which many are in metres, swapped, or counted east from 0 to 360.

    A few coordinates out of range are bad rows. Many mean that the columns hold something else.
    """
    if points["problem"].count() == 0:
        return
    given = points.filter(pl.col("absence").is_null())
    lat = pl.col("lat").abs()
    lon = pl.col("lon").abs()
    is_huge = pl.max_horizontal(lat, lon) > 360
    is_turned = lat.is_between(90, 180, closed="right") & (lon <= 90)
    is_eastern = lon.is_between(180, 360, closed="right") & (lat <= 90)
    counts = given.select(huge=is_huge.sum(), turned=is_turned.sum(), eastern=is_eastern.sum())
    huge, turned, eastern = counts.row(0)
    if _are_many(huge, len(given)):
        raise GeoconfError(
            f"{name}: {point} do not hold degrees in {counted(huge)}; they look like metres. "
            "Name their coordinate system with --crs, like --crs EPSG:2056."
        )
    if _are_many(turned, len(given)):
        raise GeoconfError(
            f"{name}: latitude and longitude look swapped in {point}, as {counted(turned)} have a latitude "
            "beyond ±90°. Swap the columns, or name them the other way round with --column."
        )
    if _are_many(eastern, len(given)):
        raise GeoconfError(
            f"{name}: {point.lon} runs from 0 to 360°. Subtract 360 from values above 180."
        )


def _are_many(count: int, total: int) -> bool:
    """Whether `count` is over a fifth of `total`, or over half if it is a small number."""
    if count < FEW_OUT_OF_RANGE:
        return count * 2 > total
    return count * 5 > total


def shape_notices(table: Table, true: Point | None) -> list[Notice]:
    """Return a notice if the true points were given as lines or polygons."""
    if true is None:
        return []
    if true.in_one_cell:
        cells = as_text(table.sample[INPUT + true.lat])
        has_shapes = cells.str.contains(f"{WKT_SHAPE}|{EWKB_SHAPE}").any()
    else:
        has_shapes = true.geometry_name in table.shaped
    return [SHAPES_NOTICE] if has_shapes else []
