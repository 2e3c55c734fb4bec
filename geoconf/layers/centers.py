"""The distinct centres that rows share, each of which gets one circle a level."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from geoconf.arrays import Ints, Words, scramble
from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.table.fields import RESOLVED
from geoconf.table.schema import OTHER_LATS, OTHER_LONS

# With the point in the key, two centres would keep their own circles even if their ids collided.
KEY = ["center_id", *RESOLVED]
ID_LIMIT = 2**63
PART_CENTERS = 400_000


def with_center_ids(rows: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    """The id is a digest of what defines the circle, so every batch, worker and run agrees on it."""
    digest = _group_digests(rows, fitted)
    for name in (*RESOLVED, "scale"):
        digest = scramble(digest ^ _bits(rows[name]))
    if OTHER_LATS in rows.columns:
        for position in range(rows["n_candidates"].fill_null(1).to_numpy().max(initial=1) - 1):
            for name in (OTHER_LATS, OTHER_LONS):
                other = rows[name].list.get(position, null_on_oob=True)
                digest = np.where(other.is_null().to_numpy(), digest, scramble(digest ^ _bits(other)))
    ids = pl.Series((digest >> np.uint64(1)).astype(np.int64))
    return rows.with_columns(center_id=pl.when(pl.col(RESOLVED.lat).is_not_null()).then(ids))


def _bits(values: pl.Series) -> Words:
    return np.ascontiguousarray(values.to_numpy()).view(np.uint64)


def _group_digests(rows: pl.DataFrame, fitted: Fitted) -> Words:
    def digests(groups: pl.DataFrame) -> Ints:
        names = groups.select(pl.concat_str(GROUP_KEY, separator="\n")).to_series()
        distinct = names.unique()
        checksums = [zlib.crc32(name.encode()) for name in distinct]
        return names.replace_strict(distinct, checksums, return_dtype=pl.Int64).to_numpy()

    numbers = rows["group_no"].to_numpy()
    found = np.append(digests(fitted.groups), 0)[numbers]
    if (unseen := numbers == len(fitted.groups)).any():
        found[unseen] = digests(rows.select(GROUP_KEY).filter(unseen))
    return scramble(found.astype(np.uint64))


def centers_of(rows: pl.DataFrame) -> pl.DataFrame:
    """One batch's centres, in order of id."""
    kept = ["center_id", *GROUP_KEY, "group_no", *RESOLVED, "scale"]
    kept += [OTHER_LATS, OTHER_LONS, "n_candidates"] * (OTHER_LATS in rows.columns)
    groups = (
        rows.select("center_id", *RESOLVED, "place")
        .with_row_index()
        .group_by(KEY)
        .agg(pl.first("index"), pl.min("place"), n_rows=pl.len().cast(pl.Int64))
        .drop_nulls("center_id")
        .sort("center_id")
    )
    return rows.select(kept)[groups["index"]].with_columns(groups["place"], groups["n_rows"])


def id_ranges(n_centers: int) -> list[tuple[int, int]]:
    """Ids are spread evenly, so equal ranges of them hold about equally many centres."""
    parts = 1 + n_centers // PART_CENTERS
    return [(ID_LIMIT * part // parts, ID_LIMIT * (part + 1) // parts - 1) for part in range(parts)]


def merged_range(partial: Sequence[pl.LazyFrame], ids: tuple[int, int]) -> pl.DataFrame:
    within = [frame.filter(pl.col("center_id").is_between(*ids)).collect() for frame in partial]
    return within[0] if len(within) == 1 else _merged(pl.concat(within).lazy())


def merged(partial: Sequence[pl.LazyFrame], n_centers: int) -> Iterator[pl.DataFrame]:
    return (merged_range(partial, ids) for ids in id_ranges(n_centers))


def _merged(centers: pl.LazyFrame) -> pl.DataFrame:
    same = pl.exclude(*KEY, "place", "n_rows").first()
    return centers.group_by(KEY).agg(same, pl.min("place"), pl.sum("n_rows")).sort("center_id").collect()
