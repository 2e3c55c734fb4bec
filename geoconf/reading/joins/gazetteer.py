"""Gazetteers, which give a centroid for each place id.

One may be a Who's On First SQLite file, a GeoNames file of postal codes, or any table with an id
and a point.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_key, as_text, column_of, quoted, repeated
from geoconf.model.fields import INPUT, Reason
from geoconf.model.headings import squashed
from geoconf.model.notice import Count, Notice, Quote
from geoconf.model.numbers import is_failure_word
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC, is_database
from geoconf.reading.checks.datum_columns import refuse_other_datums
from geoconf.reading.containers import table
from geoconf.reading.containers.opening import open_table, read_source
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.sqlite import SqliteFile
from geoconf.reading.containers.table import PROBLEM, Table
from geoconf.reading.joins.ids import QUALIFIER, Keys, gazetteer_id_column
from geoconf.reading.point_roles import only_point
from geoconf.reading.points import Point, points_of, refuse_misread_point

# On a joined row, whether the gazetteer has withdrawn its place id.
RETIRED = "retired"
RETIREMENT_FLAGS = ("is_deprecated", "is_superseded")
CENTRE_WORDS = frozenset({"centroid", "center", "centre"})
PLAIN_POINT = Point("latitude", "longitude")
POSTAL_COLUMNS = frozenset({"country_code", "postal_code", "place_name", *PLAIN_POINT.columns})
# Bookkeeping and bulk that no one groups by.
LEFT_OUT = {"is_alt", "alt_label", "repo", "lastmodified", "supersedes", "superseded_by", "belongsto",
            "min_latitude", "min_longitude", "max_latitude", "max_longitude", "asciiname", "alternatenames",
            "cc2", "modification_date"}  # fmt: skip

COUNTRY = INPUT + "country_code"
CODE = INPUT + "postal_code"
LAT = INPUT + "latitude"
LON = INPUT + "longitude"
# The country of a locale such as FR or fr-BE.
COUNTRY_IN_LOCALE = r"^(?:[A-Z]{2,3}[-_])?([A-Z]{2})$"


class Gazetteer(ABC):
    """Places by id, each with a centroid and further columns."""

    name: str
    paths: list[Path]
    key: str
    point: Point

    @abstractmethod
    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        """Return the entries for these distinct ids, with their key as `place_id`."""

    def _keys_of(self, rows: pl.DataFrame) -> pl.Series:
        """The key of each row's entry."""
        return rows["place_id"]

    def joined(
        self, rows: pl.DataFrame, own_columns: Sequence[str]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Look up each row's place id.

        Returns the rows with the gazetteer's columns added, and their centroids in the form that
        `Point.read` gives.
        """
        keys = self._keys_of(rows).alias("key")
        places = self._places(keys).rename({"place_id": "key"}).with_columns(found=True)
        asked = rows.select("place_id", keys)
        found = asked.join(places, on="key", how="left", maintain_order="left")
        rows = rows.with_columns(_is_retired(found).alias(RETIRED))
        centroids = found.select("lat", "lon", "problem", absence=_absence(found))
        return _with_further_columns(rows, found, own_columns), centroids

    def _places(self, ids: pl.Series) -> pl.DataFrame:
        """`place_id`, `lat` and `lon` (null without a centroid), `problem`, and the gazetteer's other columns."""
        entries = self._entries(ids.drop_nulls().unique())
        is_usable = pl.col("absence").is_null() & pl.col("problem").is_null()
        centroids = points_of(entries, self.point).select(
            pl.when(is_usable).then(pl.col("lat", "lon")),
            problem="in the gazetteer, " + pl.col("problem"),
        )
        used = {self.key, *self.point.columns}
        places = entries.drop(INPUT + name for name in used).drop(PROBLEM, strict=False)
        places = places.hstack(centroids)
        places = places.unique(["place_id", "lat", "lon"], keep="first", maintain_order=True)
        twice = repeated(places["place_id"])
        if len(twice):
            raise GeoconfError(
                f"{self.name} gives more than one point for the id {listed(twice.sort(), 5)}. "
                "Keep one entry for each id."
            )
        return places


def _is_retired(found: pl.DataFrame) -> pl.Series:
    """Whether each place is deprecated or superseded. Who's On First writes -1 for unknown."""
    is_retired = pl.repeat(False, len(found), eager=True)
    for name in RETIREMENT_FLAGS:
        if INPUT + name in found.columns:
            flags = as_text(found[INPUT + name]).str.to_lowercase()
            is_retired |= flags.is_in(["1", "true"]).fill_null(False)
    return is_retired


def retired_notices(n_rows: int, ids: pl.Series) -> list[Notice]:
    """Say how many rows have an id that the gazetteer has withdrawn. `ids` are the first of them."""
    if not n_rows:
        return []
    notice = Notice(
        "retired_place_ids",
        "The gazetteer marks the place id of {rows} as deprecated or superseded: {ids}. "
        "Their old centroids were used; check that it is the release that the resolver uses.",
        rows=Count(n_rows, "row"),
        ids=Quote(listed(ids.unique(maintain_order=True), 5)),
    )
    return [notice]


def _absence(found: pl.DataFrame) -> pl.Expr:
    unknown = found["place_id"].filter(found["found"].is_null()).unique()
    failure_words = unknown.filter(is_failure_word(unknown))
    place_id = pl.col("place_id")
    return (
        pl.when(place_id.is_null() | place_id.is_in(failure_words.implode()))
        .then(pl.lit(Reason.NULL_ID.value))
        .when(pl.col("found").is_null())
        .then(pl.lit(Reason.NOT_IN_GAZETTEER.value))
        .when(pl.col("lat").is_null() & pl.col("problem").is_null())
        .then(pl.lit(Reason.NO_CENTROID.value))
    )


def _with_further_columns(
    rows: pl.DataFrame, found: pl.DataFrame, own_columns: Sequence[str]
) -> pl.DataFrame:
    taken = set(map(squashed, own_columns))
    for column in found.select(pl.selectors.starts_with(INPUT)):
        name = column.name.removeprefix(INPUT)
        if squashed(name) in ("name", "placename"):
            rows = rows.with_columns(place=pl.coalesce("place", column.cast(pl.String)))
        if squashed(name) in taken:
            name = f"gazetteer_{name}"
        rows = rows.with_columns(column.alias(INPUT + name))
    return rows


def open_gazetteer(given: Any, reading: Reading) -> Gazetteer:
    """Open a gazetteer from a path or a frame, telling its kind from its contents."""
    plain = reading.for_side_file()
    if is_database(given) or not isinstance(given, str | Path):
        return _of_table(open_table(given, plain), plain)
    source = Source(str(given), reading.layer)
    if source.start().startswith(SQLITE_MAGIC):
        database = _WhosOnFirst(source)
        if database.columns:
            return database
    return _of_table(read_source(source, plain), plain)


def _of_table(source: Table, reading: Reading) -> Gazetteer:
    is_by_code = gazetteer_id_column(source, reading) == "postal_code"
    if is_by_code and POSTAL_COLUMNS.issubset(source.columns):
        return _PostalGazetteer(source)
    return _TableGazetteer(source, reading)


class _WhosOnFirst(Gazetteer):
    """A Who's On First database. These reach gigabytes, so only the ids in use are looked up."""

    key = "id"
    point = PLAIN_POINT

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.paths = [source.origin] if source.origin else []
        self._file = SqliteFile(source)
        self.columns = self._file.columns("spr")
        missing = {self.key, *self.point.columns} - set(self.columns)
        if self.columns and missing:
            raise GeoconfError(
                f"{self.name}: its table spr has no {listed(sorted(missing))}. Build it again."
            )

    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        kept = [name for name in self.columns if name not in LEFT_OUT]
        names = ", ".join(map(quoted, kept))
        sql = f"SELECT {names} FROM spr WHERE id IN (SELECT value FROM json_each(?))"
        if "is_alt" in self.columns:
            sql += " AND coalesce(is_alt, 0) IN (0, '0')"
        rows = self._file.query(sql, json.dumps(ids.to_list()))
        values = zip(*rows, strict=True) if rows else [() for _ in kept]
        texts = [as_text(column) for column in map(column_of, kept, values)]
        entries = table.frame_of(texts, self.name)
        return entries.with_columns(place_id=pl.col(INPUT + "id"))


class _TableGazetteer(Gazetteer):
    def __init__(self, source: Table, reading: Reading) -> None:
        self.name = source.name
        self.paths = list(source.paths)
        self.key = gazetteer_id_column(source, reading)
        point = only_point(source, CENTRE_WORDS, "Call one pair lat and lon.")
        refuse_other_datums(source, [point], reading.crs)
        self.point = point.with_crs(source, reading.crs)
        refuse_misread_point(self.point.read(source.sample), self.point, self.name)
        kept = [INPUT + name for name in source.columns if name not in LEFT_OUT]
        batches = []
        for batch in source.every_batch():
            ids = as_key(batch[INPUT + self.key])
            lines = batch.select(*kept, pl.selectors.by_name(PROBLEM, require_all=False))
            batches.append(lines.with_columns(place_id=ids))
        self._all = pl.concat(batches)
        self._keys = Keys(self._all["place_id"])

    def _keys_of(self, rows: pl.DataFrame) -> pl.Series:
        return self._keys.find(rows["place_id"])

    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        return self._all.filter(pl.col("place_id").is_in(ids.implode()))


class _PostalGazetteer(_TableGazetteer):
    def __init__(self, source: Table) -> None:
        self.name = source.name
        self.paths = list(source.paths)
        self.key = "postal_code"
        self.point = PLAIN_POINT
        lines = pl.concat(source.every_batch()).select(pl.selectors.starts_with(INPUT))
        self._codes = PostalCodes(lines, source.name)
        self._all = self._codes.entries
        self._keys = Keys(self._all["place_id"])

    def _keys_of(self, rows: pl.DataFrame) -> pl.Series:
        return self._keys.find(self._codes.keys(rows["place_id"], rows["locale"]))


class PostalCodes:
    """A GeoNames postal file, reduced to one entry for each country and code.

    The file has a line for each place of a code, and the same code can occur in several countries.
    """

    def __init__(self, lines: pl.DataFrame, name: str) -> None:
        self._name = name
        codes = as_key(lines[CODE]).str.to_uppercase()
        lines = lines.with_columns(place_id=_qualified(lines[COUNTRY], codes))
        self.entries = _merged(lines)
        self._codes = Keys(codes)
        countries = pl.DataFrame({"key": codes, "country": lines[COUNTRY]})
        self._countries = countries.unique().group_by("key").agg(pl.first("country"), n=pl.len())

    def keys(self, codes: pl.Series, locales: pl.Series) -> pl.Series:
        """Return each row's key: its code in its locale's country, or in the only country that has
        it.
        """
        codes = codes.str.to_uppercase()
        stated = locales.str.strip_chars().str.to_uppercase().str.extract(COUNTRY_IN_LOCALE)
        found = self._codes.find(codes).to_frame()
        found = found.join(self._countries, on="key", how="left", maintain_order="left")
        doubtful = codes.filter(stated.is_null() & (found["n"] > 1))
        if len(doubtful):
            raise GeoconfError(
                f"{self._name} has the postal code {listed(doubtful.unique().sort(), 5)} in several "
                "countries. Give each row a two-letter country as its locale, or pass one country's file."
            )
        countries = stated.fill_null(found["country"]).fill_null("")
        return _qualified(countries, codes)


def _qualified(countries: pl.Series, codes: pl.Series) -> pl.Series:
    return countries + QUALIFIER + codes


def _merged(lines: pl.DataFrame) -> pl.DataFrame:
    """Merge each code's places into their mean point, keeping the cells on which they all agree."""
    lat = pl.col(LAT).cast(pl.Float64, strict=False)
    east = pl.col(LON).cast(pl.Float64, strict=False).radians()
    # As a direction, so that places on both sides of 180° do not average to 0°.
    lon = pl.arctan2(east.sin().mean(), east.cos().mean()).degrees().round(9)
    others = pl.exclude("place_id", LAT, LON)
    agreed = pl.when(others.n_unique() == 1).then(others.first())
    return lines.group_by("place_id").agg(lat.mean(), lon.alias(LON), agreed)
