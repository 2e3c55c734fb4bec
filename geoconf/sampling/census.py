"""The first pass over the rows: count each stratum, and put its rows in a random order."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import scramble
from geoconf.calibration.grouping import SEPARATOR
from geoconf.errors import GeoconfError
from geoconf.model.cells import as_text
from geoconf.model.fields import ALL, BLANK, TRUE, UNKNOWN
from geoconf.model.notice import Message
from geoconf.model.observations import PARTNER, is_placed
from geoconf.model.spelling import Spellings
from geoconf.options import Method
from geoconf.reading.read import CONTENT_DIGEST, ID_DIGEST, QUERY_DIGEST, Review, Rows
from geoconf.second_opinion.join import Join
from geoconf.second_opinion.method import opinion_group

STRATUM = ["locale", "group_name"]
# The digest that a row shares with its repeats. The sheet names it by this, unless by its id.
KEY = "key"
MOST_STRATA = 10_000
ALL_REPEATS = 2**32 - 1


@dataclass(frozen=True)
class Census:
    """The size of each stratum, and the first rows of its random order."""

    # A line for each stratum, with `n_placed`, `n_labelled` and `n_free`, which stops at the most asked for.
    strata: pl.DataFrame
    # Rows that may be drawn, with their digests and their `turn`, from 1, within their stratum.
    candidates: pl.DataFrame
    n_rows: int
    notices: list[Message]

    @classmethod
    def of(
        cls,
        rows: Rows,
        method: Method,
        most: int,
        among: pl.Expr = is_placed,
        join: Join | None = None,
    ) -> Self:
        """Read all the rows once, count those that meet `among`, and keep `most` candidates per stratum."""
        review, n_rows, parts = Review(), 0, []
        for batch in rows.batches():
            review += batch.review
            n_rows += len(batch.rows)
            narrowed = _narrowed(batch.rows.filter(among), rows, method)
            if join:
                opinions = join.joined(batch.rows).filter(among)
                narrowed = narrowed.hstack(
                    opinions.select(by_opinion=opinion_group.cast(pl.Categorical))
                )
            parts.append(narrowed)
        notices = rows.notices_from(review)
        if join:
            notices += join.conclude()
        placed = _with_keys(_with_strata(pl.concat(parts), rows))
        placed = _with_random_keys(placed, method.seed)

        is_free = pl.col("repeat_no") >= pl.col("n_earlier")
        strata = placed.group_by(STRATUM).agg(
            n_placed=pl.len(),
            n_labelled=(~is_free & pl.col("has_truth")).sum(),
            n_free=is_free.sum().clip(upper_bound=most),
        )
        as_text_keys = pl.col(STRATUM).cast(pl.String)
        strata = strata.with_columns(as_text_keys, pl.col("^n_.*$").cast(pl.Int64))
        turn = pl.col("random_key").rank("ordinal").over(STRATUM).cast(pl.Int64)
        free = placed.filter(is_free).select(*STRATUM, CONTENT_DIGEST, ID_DIGEST, KEY, turn=turn)
        candidates = free.filter(pl.col("turn") <= most).with_columns(as_text_keys)
        return cls(strata.sort(STRATUM), candidates, n_rows, notices)


def _narrowed(batch: pl.DataFrame, rows: Rows, method: Method) -> pl.DataFrame:
    """Keep only the fields that the draw needs, so that a large input fits in memory."""
    values = {}
    for at, name in enumerate(method.by):
        values[f"by_{at}"] = as_text(rows.columns.values(batch, name, "--by")).cast(pl.Categorical)
    # An earlier sheet says how many repeats of a row it drew. Any other truth file covers them all.
    times_drawn = pl.col("times_drawn").clip(1).fill_null(ALL_REPEATS)
    return batch.select(
        pl.col("locale").cast(pl.Categorical),
        CONTENT_DIGEST,
        ID_DIGEST,
        QUERY_DIGEST,
        pl.col(PARTNER).cast(pl.UInt32),
        n_earlier=pl.when(pl.col(PARTNER).is_null()).then(0).otherwise(times_drawn).cast(pl.UInt32),
        has_truth=pl.col(TRUE.lat).is_not_null(),
        **values,
    )


def _with_strata(placed: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Add each row's `locale` and `group_name`, with spellings unified as in an audit."""
    keys = ["locale", *(name for name in placed.columns if name.startswith("by_"))]
    typed = placed.select(keys).unique()
    _refuse_too_many(typed)
    texts = typed.cast(pl.String)
    parts = [Spellings().with_commonest(texts[key]).unify(texts[key], BLANK) for key in keys[1:]]
    group_name = pl.concat_str(map(pl.lit, parts), separator=SEPARATOR) if parts else pl.lit(ALL)
    locale = rows.spellings().with_commonest(texts["locale"]).unify(texts["locale"], UNKNOWN)
    named = typed.with_columns(
        name=locale.cast(pl.Categorical), group_name=group_name.cast(pl.Categorical)
    )
    placed = placed.join(named, keys, nulls_equal=True)
    return placed.drop(keys).rename({"name": "locale"})


def _with_keys(placed: pl.DataFrame) -> pl.DataFrame:
    """Key each row with no id by its query and pin, and any other by its whole content.

    Rows with one key share one label and one stratum. So a query and pin are no key where their
    rows differ in stratum or in their earlier label, or where some of them have an id.
    """
    query = pl.col(QUERY_DIGEST)
    of_idless = query.is_in(query.filter(pl.col(ID_DIGEST).is_null()).implode())
    kinds = placed.filter(of_idless).select(QUERY_DIGEST, ID_DIGEST, PARTNER, *STRATUM).unique()
    sound = kinds.filter(query.is_unique())[QUERY_DIGEST]
    key = pl.when(query.is_in(sound.implode())).then(query).otherwise(CONTENT_DIGEST)
    return placed.with_columns(key.alias(KEY)).drop(QUERY_DIGEST, PARTNER)


def _with_random_keys(placed: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A row's `random_key` comes from the seed, its key and its `repeat_no`, so each repeat has its own."""
    digest = pl.col(KEY)
    placed = placed.sort(digest)
    position = pl.int_range(pl.len(), dtype=pl.UInt32)
    first_alike = pl.when(digest.ne_missing(digest.shift())).then(position).forward_fill()
    placed = placed.with_columns(repeat_no=position - first_alike)
    names = placed[KEY].to_numpy() + placed["repeat_no"].to_numpy()
    return placed.with_columns(
        random_key=scramble(names + scramble(np.array([seed % 2**64], np.uint64)))
    )


def _refuse_too_many(strata: pl.DataFrame) -> None:
    if len(strata) > MOST_STRATA:
        raise GeoconfError(
            f"The rows fall into over {MOST_STRATA:,} locales or groups, the limit for a sample. "
            "Name a column with fewer values in --by or --column locale=NAME."
        )
