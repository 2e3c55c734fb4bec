"""Two audits' rows side by side, and what changed between them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.conformal.answers import SAME_M, SAME_SHARE
from geoconf.errors import GeoconfError, listed
from geoconf.export.reopen import Exported
from geoconf.table.cells import repeated
from geoconf.table.fields import RESOLVED, TRUE, Change, Outcome, Split
from geoconf.table.schema import NO_TEXT

FIELDS: dict[str, Any] = {
    "row_no": pl.Int64,
    **dict.fromkeys(("id", "locale", "group_name", "status", "split", "reason"), pl.String),
    **dict.fromkeys(("radius_m", "error_m", *RESOLVED, *TRUE), pl.Float64),
}
# Taken from whichever side has them.
SHARED_FIELDS = ("id", "label", "locale", *TRUE)
# True points further apart than this are not the same address.
MOVED_DEGREES = 1e-3

was_placed = pl.col("old_outcome").eq_missing(Outcome.PLACED.value)
is_now_placed = pl.col("new_outcome").eq_missing(Outcome.PLACED.value)
_was_copy = pl.col("old_split").eq_missing(Split.COPY.value)
_is_now_copy = pl.col("new_split").eq_missing(Split.COPY.value)
# The pairs that may count towards a verdict or an interval.
is_evidence = pl.col("paired") & ~_was_copy & ~_is_now_copy


@dataclass(frozen=True)
class Side:
    """One audit, read back from its folder."""

    folder: Exported
    fitted: Fitted
    rows: pl.DataFrame

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read its placed and abstained rows, in the input's order."""
        folder = Exported.open(path)
        if folder.summary["job"] != "audit":
            raise GeoconfError(
                f"{path} is the output of apply, which calibrates nothing. Give two audits."
            )
        layers = [_layer(folder, Outcome.PLACED), _layer(folder, Outcome.ABSTAINED)]
        fitted = storage.load(path / storage.FILE_NAME)
        rows = pl.concat(layers).sort("row_no")
        if not fitted.method.by:
            # Labels are drawn by the groups of --by alone.
            rows = rows.with_columns(group_name=NO_TEXT)
        return cls(folder, fitted, rows)

    @property
    def name(self) -> str:
        """The folder's name, with the resolver's version if it has one."""
        name = self.folder.path.resolve().name
        version = self.fitted.model_version
        return f"{name} (version {version})" if version else name

    def with_invalid(self) -> pl.DataFrame:
        """Its rows and, as rows without a pin, the invalid ones."""
        if not self.folder.has_layer(Outcome.INVALID.value):
            return self.rows
        invalid = self.folder.layer(Outcome.INVALID.value, FIELDS).drop(*RESOLVED, "group_name")
        invalid = invalid.with_columns(outcome=pl.lit(Outcome.INVALID.value))
        return pl.concat([self.rows, invalid], how="diagonal").sort("row_no")

    @property
    def has_ids(self) -> bool:
        """Whether any row has an id."""
        return self.rows["id"].count() > 0


def paired(old: Side, new: Side) -> pl.DataFrame:
    """Every row of either, with `old_` and `new_` fields, whether it is `paired`, and its `change`."""
    by_id = old.has_ids and new.has_ids
    before = _keyed(old, by_id, "old_")
    after = _keyed(new, by_id, "new_")
    rows = before.join(after, "key", "full", coalesce=True, maintain_order="left_right")
    is_valid = pl.col("old_outcome", "new_outcome") != Outcome.INVALID.value
    rows = rows.filter(pl.any_horizontal(is_valid))
    shared = [pl.coalesce(f"old_{name}", f"new_{name}").alias(name) for name in SHARED_FIELDS]
    is_paired = pl.col("old_row_no").is_not_null() & pl.col("new_row_no").is_not_null()
    rows = rows.with_columns(*shared, paired=is_paired)
    cause = _why_unlike(rows, by_id)
    if cause:
        raise GeoconfError(
            f"{old.folder.path} and {new.folder.path} are not audits of the same rows: {cause}. "
            "Audit both with the same --column id=NAME."
        )
    return rows.with_columns(change=pl.when("paired").then(_change()))


def _layer(folder: Exported, outcome: Outcome) -> pl.DataFrame:
    label_column = folder.summary["label_column"]
    types = dict(FIELDS)
    if label_column:
        types[label_column] = pl.String
    rows = folder.layer(outcome.value, types)
    label = rows[label_column] if label_column else pl.lit(None, pl.String)
    return rows.select(*FIELDS, label=label, outcome=pl.lit(outcome.value))


def _keyed(side: Side, by_id: bool, prefix: str) -> pl.DataFrame:
    """Rows without an id, as in a resolver dump, are known by their true point, and repeats by their order."""
    rows = side.with_invalid()
    if by_id:
        _refuse_repeated_ids(side)
        is_valid = pl.col("outcome") != Outcome.INVALID.value
        rows = rows.filter(is_valid | pl.col("id").is_unique()).with_columns(key="id")
    else:
        rows = rows.with_columns(key=pl.lit(None, pl.String))
    if rows["key"].has_nulls():
        rows = with_points_as_keys(rows)
    return rows.select("key", pl.col(*FIELDS, "label", "outcome").name.prefix(prefix))


def _refuse_repeated_ids(side: Side) -> None:
    twice = repeated(side.rows["id"].drop_nulls())
    if len(twice):
        raise GeoconfError(
            f"{side.folder.path} has duplicate ids, so its rows cannot be paired: {listed(twice, 5)}. "
            "Audit again with --column id=NAME, naming a column that is unique."
        )


def with_points_as_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows whose `key` is null get one from their true point and their order there."""
    lat = pl.col(TRUE.lat).round(6).fill_null(999)
    lon = pl.col(TRUE.lon).round(6).fill_null(999)
    # The line break keeps these keys apart from any id.
    rows = rows.with_columns(point=pl.format("\n{} {}", lat, lon))
    repeat = pl.int_range(pl.len()).over("key", "point")
    point_key = pl.format("{} {}", "point", repeat)
    return rows.with_columns(key=pl.coalesce("key", point_key))


def _why_unlike(rows: pl.DataFrame, by_id: bool) -> str | None:
    n_paired = rows["paired"].sum()
    if n_paired == 0:
        return "no id is in both" if by_id else "no true point is in both"
    gaps = [pl.col(f"old_{name}") - pl.col(f"new_{name}") for name in TRUE]
    has_moved = pl.sum_horizontal(gap.abs() for gap in gaps) > MOVED_DEGREES
    n_moved = rows.select(has_moved.sum()).item()
    if n_moved * 2 > n_paired:
        return "the same ids have other true points"
    return None


def _change() -> pl.Expr:
    """Null for a row that stayed much the same."""
    before = pl.col("old_error_m")
    after = pl.col("new_error_m")
    larger = pl.max_horizontal(before, after)
    is_notable = (after - before).abs() > pl.max_horizontal(SAME_SHARE * larger, SAME_M)
    return (
        pl.when(was_placed & ~is_now_placed)
        .then(pl.lit(Change.NEWLY_ABSTAINED.value))
        .when(is_now_placed & ~was_placed)
        .then(pl.lit(Change.NEWLY_PLACED.value))
        .when(is_notable & (after < before))
        .then(pl.lit(Change.BETTER.value))
        .when(is_notable)
        .then(pl.lit(Change.WORSE.value))
    )
