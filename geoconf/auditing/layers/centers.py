"""Centres: the distinct pairs of pin and radius. Rows that share a centre share one drawn shape."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from geoconf.arrays import Ints, Words, scramble
from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY, RESOLVED
from geoconf.model.observations import is_placed
from geoconf.regions.region import Region

# With the point in the key, two centres would keep their own circles even if their ids collided.
KEY = ["center_id", *RESOLVED]
# Spreadsheets keep 15 digits, and JavaScript a little more.
ID_LIMIT = 10**15
PART_CENTERS = 150_000


def with_center_ids(rows: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    """Adds `center_id`: a digest of what defines the shape, so every batch, worker and run agrees on it."""
    digest = _group_digests(rows, fitted)
    for name in (*RESOLVED, "scale"):
        digest = _mixed(digest, rows[name])
    for values in fitted.region.identity(rows):
        is_absent = values.is_null().to_numpy()
        digest = np.where(is_absent, digest, _mixed(digest, values))
    ids = (digest % np.uint64(ID_LIMIT)).astype(np.int64)
    return rows.with_columns(center_id=pl.when(is_placed).then(pl.Series(ids)))


def centers_of(rows: pl.DataFrame, region: Region) -> pl.DataFrame:
    """Return one batch's distinct centres with their counts of rows, in order of id."""
    distinct = (
        rows.select(*KEY, "place")
        .with_row_index()
        .group_by(KEY)
        .agg(pl.first("index"), pl.min("place"), n_rows=pl.len().cast(pl.Int64))
        .drop_nulls("center_id")
        .sort("center_id")
    )
    defining = rows.select(
        "center_id",
        *GROUP_KEY,
        "group_no",
        *RESOLVED,
        "scale",
        *region.shape_columns,
        *region.fields,
    )
    first_rows = defining[distinct["index"]]
    return first_rows.with_columns(distinct["place"], distinct["n_rows"])


def id_ranges(n_centers: int) -> list[tuple[int, int]]:
    """The first and last id of each part. Ids are spread evenly, so parts hold about equally many centres."""
    n_parts = 1 + n_centers // PART_CENTERS
    ranges = []
    for part in range(n_parts):
        first = ID_LIMIT * part // n_parts
        beyond = ID_LIMIT * (part + 1) // n_parts
        ranges.append((first, beyond - 1))
    return ranges


def merged_range(partial: Sequence[pl.LazyFrame], ids: tuple[int, int]) -> pl.DataFrame:
    """The centres in one range of ids, each once, from the centres of several batches."""
    is_wanted = pl.col("center_id").is_between(*ids)
    within = [frame.filter(is_wanted).collect() for frame in partial]
    if len(within) == 1:
        return within[0]
    same_in_all = pl.exclude(*KEY, "place", "n_rows").first()
    by_center = pl.concat(within).lazy().group_by(KEY)
    centers = by_center.agg(same_in_all, pl.min("place"), pl.sum("n_rows"))
    return centers.sort("center_id").collect()


def merged(partial: Sequence[pl.LazyFrame], n_centers: int) -> Iterator[pl.DataFrame]:
    """All centres, each once, in parts that fit in memory."""
    for ids in id_ranges(n_centers):
        yield merged_range(partial, ids)


def _mixed(digest: Words, values: pl.Series) -> Words:
    floats = np.ascontiguousarray(values.to_numpy())
    return scramble(digest ^ floats.view(np.uint64))


def _group_digests(rows: pl.DataFrame, fitted: Fitted) -> Words:
    """A digest of each row's locale and group. Only groups that were never calibrated are read row by row."""
    numbers = rows["group_no"].to_numpy()
    checksums = np.append(_checksums(fitted.groups), 0)[numbers]
    is_unseen = numbers == len(fitted.groups)
    if is_unseen.any():
        unseen = rows.select(GROUP_KEY).filter(is_unseen)
        checksums[is_unseen] = _checksums(unseen)
    return scramble(checksums.astype(np.uint64))


def _checksums(groups: pl.DataFrame) -> Ints:
    names = groups.select(pl.concat_str(GROUP_KEY, separator="\n")).to_series()
    distinct = names.unique()
    checksums = [zlib.crc32(name.encode()) for name in distinct]
    return names.replace_strict(distinct, checksums, return_dtype=pl.Int64).to_numpy()
