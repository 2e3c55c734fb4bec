"""The two ways in which a row can fail: it abstains, or its circle misses."""

from dataclasses import dataclass

import polars as pl

from geoconf.findings.kinds import Kind
from geoconf.model.fields import RESOLVED, TRUE, PointColumns, Status
from geoconf.model.schema import is_abstained


@dataclass(frozen=True, eq=False)
class Failure:
    """One way to fail. A row that it befalls is a hit."""

    noun: str
    verb: str
    # As in "they lie in the area".
    area_verb: str
    column_kind: Kind
    area_kind: Kind
    # True, False, or null for rows that it cannot befall.
    hit: pl.Expr
    # The point that says where it happened.
    point: PointColumns


ABSTENTION = Failure(
    noun="abstentions",
    verb="abstain",
    area_verb="lie",
    column_kind=Kind.ABSTENTIONS,
    area_kind=Kind.ABSTENTION_AREA,
    hit=is_abstained,
    point=TRUE,
)
_is_checked = pl.col("status").is_in([Status.COVERED, Status.MISSED])
MISS = Failure(
    noun="misses",
    verb="miss",
    area_verb="are placed",
    column_kind=Kind.MISSES,
    area_kind=Kind.MISS_AREA,
    hit=pl.when(_is_checked).then(pl.col("status") == Status.MISSED),
    # By the true point, every town's outskirts would be a finding.
    point=RESOLVED,
)
FAILURES = (ABSTENTION, MISS)
