"""Centroids by place id, from Who's On First SQLite or from any table with an id and a point."""

import json
import sqlite3
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers import table
from geoconf.inputs.containers.opening import SQLITE_MAGIC, open_table, read_source
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Table
from geoconf.inputs.roles.layout import only_point
from geoconf.inputs.roles.points import Point
from geoconf.options import Reading
from geoconf.table import headings
from geoconf.table.cells import as_key, as_text, column_of, repeated
from geoconf.table.fields import INPUT

ID_NAMES = (*headings.ROLE_NAMES["place_id"], "id", "gid", "geoid", "code")
WOF_POINT = Point("latitude", "longitude")
# Bookkeeping and bulk that no one groups by.
LEFT_OUT = {"is_alt", "alt_label", "repo", "lastmodified", "supersedes", "superseded_by", "belongsto",
            "min_latitude", "min_longitude", "max_latitude", "max_longitude", "asciiname", "alternatenames",
            "cc2", "modification_date"}  # fmt: skip


class Gazetteer(ABC):
    name: str
    paths: list[Path]
    key: str
    point: Point

    @abstractmethod
    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        """The entries for these distinct ids, with their key as `place_id`."""

    def places(self, ids: pl.Series) -> pl.DataFrame:
        """`place_id`, `lat` and `lon` (null without a centroid), and the gazetteer's other columns."""
        entries = self._entries(ids.drop_nulls().unique())
        point = self.point.read(entries)
        usable = pl.col("absence").is_null() & pl.col("problem").is_null()
        places = entries.drop(INPUT + name for name in {self.key, self.point.lat, self.point.lon})
        places = places.hstack(point.select(pl.when(usable).then(pl.col("lat", "lon"))))
        places = places.unique(["place_id", "lat", "lon"], keep="first", maintain_order=True)
        if len(twice := repeated(places["place_id"])):
            raise GeoconfError(
                f"{self.name} gives more than one point for the id {listed(twice.sort(), 5)}. "
                "Keep one entry for each id."
            )
        return places


def open_gazetteer(given: Any, reading: Reading) -> Gazetteer:
    plain = reading.for_side_file()
    if not isinstance(given, str | Path):
        return _TableGazetteer(open_table(given, plain), plain)
    source = Source(str(given), reading.layer)
    if source.start().startswith(SQLITE_MAGIC) and (wof := _WhosOnFirst(source)).columns:
        return wof
    return _TableGazetteer(read_source(source, plain), plain)


class _WhosOnFirst(Gazetteer):
    """These files reach several gigabytes, so only the ids in use are looked up."""

    key, point = "id", WOF_POINT

    def __init__(self, source: Source) -> None:
        self.name, self._source = source.name, source  # kept, since an unpacked file lasts only as long
        self.paths = [source.origin] if source.origin else []
        self._uri = f"{source.path.resolve().as_uri()}?mode=ro"
        self.columns = [name for _, name, *_ in self._query("PRAGMA table_info(spr)")]
        if self.columns and (missing := {"id", "latitude", "longitude"} - set(self.columns)):
            raise GeoconfError(f"{self.name}: its table spr has no {listed(sorted(missing))}. Build it again.")

    def _query(self, sql: str, *values: str) -> list[Any]:
        try:
            with closing(sqlite3.connect(self._uri, uri=True)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise GeoconfError(f"{self.name} is truncated or damaged ({error}). Copy it again.") from error

    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        kept = [name for name in self.columns if name not in LEFT_OUT]
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in kept)
        primary = "AND coalesce(is_alt, 0) IN (0, '0')" if "is_alt" in self.columns else ""
        sql = f"SELECT {quoted} FROM spr WHERE id IN (SELECT value FROM json_each(?)) {primary}"
        rows = self._query(sql, json.dumps(ids.to_list()))
        values = zip(*rows, strict=True) if rows else [()] * len(kept)
        entries = table.frame_of([as_text(c) for c in map(column_of, kept, values)], self.name)
        return entries.with_columns(place_id=pl.col(INPUT + "id"))


class _TableGazetteer(Gazetteer):
    def __init__(self, source: Table, reading: Reading) -> None:
        self.name, self.paths = source.name, source.paths
        key = headings.first_named(source.columns, (reading.columns.get("place_id", ""), *ID_NAMES))
        if key is None:
            raise GeoconfError(
                f"{self.name} has no id column. Call it id or place_id. It has: {listed(source.columns, 40)}."
            )
        self.key = key
        point = only_point(source, frozenset({"centroid", "center", "centre"}), "Call one pair lat and lon.")
        self.point = point.with_crs(source, reading.crs)
        kept = [INPUT + name for name in source.columns if name not in LEFT_OUT]
        self._all = pl.concat(
            batch.select(kept).with_columns(place_id=as_key(batch[INPUT + key])) for batch in source.every_batch()
        )

    def _entries(self, ids: pl.Series) -> pl.DataFrame:
        return self._all.filter(pl.col("place_id").is_in(ids.implode()))
