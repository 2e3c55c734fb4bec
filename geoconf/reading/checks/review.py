"""Count the faults in each batch, and judge each input once all its batches are counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import Reason
from geoconf.model.notice import Count, File, Notice, Quote
from geoconf.model.observations import PARTNER, is_invalid, is_placed
from geoconf.reading.checks.swaps_and_copies import copy_notices, count_pairs, pair_notices
from geoconf.reading.digests import CONTENT_DIGEST, ID_DIGEST
from geoconf.reading.joins.gazetteer import RETIRED, retired_notices
from geoconf.reading.joins.truth import DigestTruth
from geoconf.reading.row_maker import RowMaker
from geoconf.units import counted

EXAMPLES = 5


@dataclass(frozen=True)
class _Evidence:
    """The counts and examples from some rows of one input."""

    input_no: int
    counts: pl.DataFrame
    # The first few rows with each `fault`.
    examples: pl.DataFrame
    pair_counts: pl.DataFrame
    # The rows of the truth file that were joined.
    partners: Ints
    # The content and id of the rows that took them, where rows have digests.
    owners: pl.DataFrame


@dataclass(frozen=True)
class Review:
    """The faults found in some batches.

    Start from the empty `Review()`, add the batches' reviews with `+` in row order, and call
    `conclude` on the sum.
    """

    _evidence: tuple[_Evidence, ...] = ()

    @classmethod
    def of(cls, rows: pl.DataFrame, input_no: int) -> Self:
        """Count the faults in one batch of numbered rows."""
        faults = _faults(rows)
        evidence = _Evidence(
            input_no,
            counts=_counts(rows, faults),
            examples=_examples(rows, faults),
            pair_counts=count_pairs(rows),
            partners=_partners(rows),
            owners=_owners(rows),
        )
        return cls((evidence,))

    def __add__(self, other: "Review") -> "Review":
        return Review(self._evidence + other._evidence)

    def conclude(self, makers: Sequence[RowMaker]) -> list[Notice]:
        """Return the notices for all inputs, or refuse an input that cannot be trusted."""
        notices = []
        partners = []
        for input_no, maker in enumerate(makers):
            evidence = self._total(input_no)
            notices += _verdict(evidence, maker)
            partners.append(evidence.partners)
        truth = makers[0].truth
        has_geocoders = any("geocoder" in maker.plan.roles for maker in makers)
        if isinstance(truth, DigestTruth) and not has_geocoders:
            truth.refuse_shared(pl.concat(each.owners for each in self._evidence))
        if truth:
            notices += truth.unused_notices(np.concatenate(partners))
        return notices

    def _total(self, input_no: int) -> _Evidence:
        own = [each for each in self._evidence if each.input_no == input_no]
        counts = pl.concat(each.counts for each in own)
        return _Evidence(
            input_no,
            counts=counts.cast(pl.Int64).sum(),
            examples=pl.concat(each.examples for each in own),
            pair_counts=pl.concat(each.pair_counts for each in own),
            partners=np.concatenate([each.partners for each in own]),
            owners=pl.concat(each.owners for each in own),
        )


def _faults(rows: pl.DataFrame) -> dict[str, pl.Expr]:
    is_unmatched = pl.lit(False)
    if PARTNER in rows.columns:
        is_unmatched = pl.col(PARTNER).is_null()
    return {
        "invalid": is_invalid,
        "lacking": pl.col("reason").eq_missing(Reason.NOT_IN_GAZETTEER.value),
        "unmatched": is_unmatched,
        "retired": pl.col(RETIRED) if RETIRED in rows.columns else pl.lit(False),
    }


def _counts(rows: pl.DataFrame, faults: dict[str, pl.Expr]) -> pl.DataFrame:
    has_id = pl.col("place_id").is_not_null()
    is_real_id = pl.col("reason").ne_missing(Reason.NULL_ID.value)
    return rows.select(
        rows=pl.len(),
        placed=is_placed.sum(),
        with_id=(has_id & is_real_id).sum(),
        **{fault: test.sum() for fault, test in faults.items()},
    )


def _examples(rows: pl.DataFrame, faults: dict[str, pl.Expr]) -> pl.DataFrame:
    shown = rows.select("row_no", "id", "place_id", "reason")
    examples = []
    for fault, test in faults.items():
        first = rows.select(test.arg_true().head(EXAMPLES)).to_series()
        examples.append(shown[first].with_columns(fault=pl.lit(fault)))
    return pl.concat(examples)


def _partners(rows: pl.DataFrame) -> Ints:
    if PARTNER not in rows.columns:
        return np.empty(0, np.int64)
    return rows[PARTNER].drop_nulls().cast(pl.Int64).to_numpy()


def _owners(rows: pl.DataFrame) -> pl.DataFrame:
    if not {PARTNER, CONTENT_DIGEST}.issubset(rows.columns):
        return pl.DataFrame()
    return rows.select(PARTNER, CONTENT_DIGEST, ID_DIGEST).drop_nulls().unique()


def _verdict(evidence: _Evidence, maker: RowMaker) -> list[Notice]:
    counts = evidence.counts.row(0, named=True)
    if not counts["rows"]:
        raise GeoconfError(f"{maker.plan.name} has column names but no rows. Export it again.")
    _refuse_wrong_gazetteer(counts, evidence.examples, maker)
    on_invalid_rows = _invalid_notices(counts, evidence.examples, maker.plan.name)
    notices = pair_notices(evidence.pair_counts, maker.plan.name, maker.plan.crs) + on_invalid_rows
    guessed = maker.plan.true if maker.plan.true_is_leftover else None
    notices = copy_notices(evidence.pair_counts, maker.plan.name, guessed) + notices
    retired = evidence.examples.filter(fault="retired")
    notices += retired_notices(counts["retired"], retired["place_id"])
    if maker.truth:
        unmatched = evidence.examples.filter(fault="unmatched")
        ids = unmatched["id"].fill_null("(blank)").to_list()
        notices += maker.truth.join_notices(maker.plan, evidence.partners, counts["unmatched"], ids)
    return notices


def _refuse_wrong_gazetteer(
    counts: dict[str, int], examples: pl.DataFrame, maker: RowMaker
) -> None:
    if maker.gazetteer is None or counts["lacking"] * 2 <= counts["with_id"]:
        return
    ids = examples.filter(fault="lacking")["place_id"].head(3)
    raise GeoconfError(
        f"{maker.gazetteer.name} is the wrong gazetteer for {maker.plan.name}: it lacks the place id of "
        f"{counts['lacking']:,} of {counted(counts['with_id'])} ({listed(ids)}). "
        "Pass the gazetteer that the resolver used."
    )


def _invalid_notices(counts: dict[str, int], examples: pl.DataFrame, name: str) -> list[Notice]:
    if not counts["invalid"]:
        return []
    row = examples.filter(fault="invalid").row(0, named=True)
    first = f"row {row['row_no']:,}: {row['reason']}"
    if not counts["placed"] and counts["invalid"] * 2 > counts["rows"]:
        raise GeoconfError(f"No row of {name} has a point that can be read. In {first}.")
    notice = Notice(
        "invalid_rows",
        "{rows} of {file} went to the layer 'invalid'. {first}",
        rows=Count(counts["invalid"], "row"),
        file=File(name),
        first=Quote(f"The first is {first}.", otherwise="invalid.csv gives the reasons."),
    )
    return [notice]
