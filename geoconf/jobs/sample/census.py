"""The first pass over the rows: each stratum's size, and the rows that lead its random order."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import scramble
from geoconf.calibration.grouping import SEPARATOR
from geoconf.errors import GeoconfError
from geoconf.inputs.read import CONTENT_DIGEST, ID_DIGEST, PARTNER, Review, Rows
from geoconf.options import Method
from geoconf.table.cells import as_text
from geoconf.table.fields import ALL, BLANK, TRUE, UNKNOWN
from geoconf.table.schema import is_placed
from geoconf.table.spelling import Spellings

STRATUM = ["locale", "group_name"]
MOST_STRATA = 10_000


@dataclass(frozen=True)
class Census:
    """All that a plan and a draw need to know of the rows. Its size does not grow with theirs."""

    # A line for each stratum, with `n_placed`, `n_labelled` and `n_free`, which stops at the most asked for.
    strata: pl.DataFrame
    # Rows that may be drawn, with their digests and their `turn`, from 1, within their stratum.
    leaders: pl.DataFrame
    n_rows: int
    notices: list[str]

    @classmethod
    def of(cls, rows: Rows, method: Method, most: int, among: pl.Expr = is_placed) -> Self:
        """Keeps `most` distinct rows of each stratum. The rows counted as placed are those `among`."""
        keys = ["locale", *(f"by_{at}" for at in range(len(method.by)))]
        review, n_rows = Review(), 0
        sizes: list[pl.DataFrame] = []
        leaders: list[pl.DataFrame] = []
        labelled: list[pl.DataFrame] = []
        for batch in rows.batches():
            review += batch.review
            n_rows += len(batch.rows)
            placed = _narrowed(batch.rows, rows, method).filter(among)
            sizes = [_summed([*sizes, placed.group_by(keys).agg(n_placed=pl.len())], keys)]
            _refuse_too_many(sizes[0])
            free = placed.filter(~pl.col("is_earlier"))
            leaders = [_leading(pl.concat([*leaders, free]), keys, most)]
            labelled.append(placed.filter("is_earlier", "has_truth"))
        notices = rows.notices_from(review)

        namer = _Namer.of(rows, pl.concat([*leaders, *labelled]), sizes[0], keys)
        leading = _leading(namer.named(leaders[0]), STRATUM, most)
        earlier = namer.named(pl.concat(labelled)).unique(CONTENT_DIGEST)
        strata = _summed([namer.named(sizes[0])], STRATUM)
        strata = _with_count(strata, earlier, "n_labelled")
        strata = _with_count(strata, leading, "n_free")
        leading = leading.with_columns(turn=pl.col("chance").rank("ordinal").over(STRATUM))
        return cls(strata.sort(STRATUM), leading, n_rows, notices)


@dataclass(frozen=True)
class _Namer:
    """Gives strata, as typed, the names that an audit would."""

    locales: Spellings
    values: dict[str, Spellings]

    @classmethod
    def of(cls, rows: Rows, kept: pl.DataFrame, sizes: pl.DataFrame, keys: list[str]) -> Self:
        typed = pl.concat([kept.select(keys), sizes.select(keys)])
        values = {key: Spellings().with_commonest(typed[key]) for key in keys[1:]}
        return cls(rows.spellings().with_commonest(typed["locale"]), values)

    def named(self, table: pl.DataFrame) -> pl.DataFrame:
        parts = [known.unify(table[key], BLANK) for key, known in self.values.items()]
        group_name = pl.lit(ALL)
        if parts:
            group_name = pl.concat_str(map(pl.lit, parts), separator=SEPARATOR)
        locale = self.locales.unify(table["locale"], UNKNOWN)
        return table.with_columns(locale=locale, group_name=group_name)


def _narrowed(batch: pl.DataFrame, rows: Rows, method: Method) -> pl.DataFrame:
    """A row's `chance` comes from its content and the seed alone, so its copies share it."""
    seed = scramble(np.array([method.seed % 2**64], np.uint64))
    chance = scramble(batch[CONTENT_DIGEST].to_numpy() + seed)
    values = {}
    for at, name in enumerate(method.by):
        values[f"by_{at}"] = as_text(rows.columns.values(batch, name, "--by"))
    return batch.select(
        "outcome",
        "locale",
        CONTENT_DIGEST,
        ID_DIGEST,
        chance=pl.Series(chance),
        is_earlier=pl.col(PARTNER).is_not_null(),
        has_truth=pl.col(TRUE.lat).is_not_null(),
        **values,
    )


def _leading(free: pl.DataFrame, keys: list[str], most: int) -> pl.DataFrame:
    distinct = free.unique("chance", keep="first", maintain_order=True)
    return distinct.filter(pl.col("chance").rank("ordinal").over(keys) <= most)


def _summed(sizes: list[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
    wide = [each.cast({"n_placed": pl.Int64}) for each in sizes]
    return pl.concat(wide).group_by(keys).agg(pl.col("n_placed").sum())


def _with_count(strata: pl.DataFrame, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    counts = rows.group_by(STRATUM).len(name)
    joined = strata.join(counts, STRATUM, "left")
    return joined.with_columns(pl.col(name).fill_null(0).cast(pl.Int64))


def _refuse_too_many(sizes: pl.DataFrame) -> None:
    if len(sizes) > MOST_STRATA:
        raise GeoconfError(
            f"The rows fall into over {MOST_STRATA:,} locales or groups, the limit for a sample. "
            "Name a column with fewer values in --by or --column locale=NAME."
        )
