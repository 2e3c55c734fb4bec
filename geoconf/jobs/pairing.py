"""Two audits' rows side by side, and what changed between them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.errors import GeoconfError, listed
from geoconf.export.reopen import Exported
from geoconf.table.cells import repeated
from geoconf.table.fields import RESOLVED, TRUE, Change

FIELDS: dict[str, Any] = {
    "row_no": pl.Int64,
    **dict.fromkeys(("id", "locale", "status", "split", "reason"), pl.String),
    **dict.fromkeys(("radius_m", "error_m", *RESOLVED, *TRUE), pl.Float64),
}
# An error has changed when it moves by more than both of these.
NOTABLE_SHARE, NOTABLE_M = 0.1, 1.0


@dataclass(frozen=True)
class Side:
    folder: Exported
    fitted: Fitted
    rows: pl.DataFrame

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = Exported.open(path)
        if folder.summary["job"] != "audit":
            raise GeoconfError(f"{path} is the output of apply, which calibrates nothing. Give two audits.")
        label = folder.summary["label_column"]
        types = FIELDS | ({label: pl.String} if label else {})
        rows = pl.concat(folder.layer(name, types) for name in ("placed", "abstained"))
        rows = rows.select(*FIELDS, label=rows[label] if label else pl.lit(None, pl.String)).sort("row_no")
        return cls(folder, storage.load(Fitted, path / storage.FILE_NAME), rows)

    def keyed(self, by_id: bool, prefix: str) -> pl.DataFrame:
        """Rows without an id, as in a resolver dump, are known by their true point, and repeats by their order."""
        if by_id and len(twice := repeated(self.rows["id"].drop_nulls())):
            raise GeoconfError(
                f"{self.folder.path} has duplicate ids, so its rows cannot be paired: {listed(twice, 5)}. "
                "Audit again with --column id=NAME, naming a column that is unique."
            )
        rows = self.rows.with_columns(key=pl.col("id") if by_id else pl.lit(None, pl.String))
        if rows["key"].has_nulls():
            point = pl.format("\n{} {}", *(pl.col(f"true_{axis}").round(6).fill_null(999) for axis in ("lat", "lon")))
            repeat = pl.int_range(pl.len()).over("key", "point")
            rows = rows.with_columns(point=point).with_columns(
                key=pl.coalesce("key", pl.format("{} {}", "point", repeat))
            )
        return rows.select("key", pl.col(*FIELDS, "label").name.prefix(prefix))


def paired(old: Side, new: Side) -> pl.DataFrame:
    """Every row of either, with `old_` and `new_` fields."""
    by_id = all(side.rows["id"].count() for side in (old, new))
    rows = old.keyed(by_id, "old_").join(
        new.keyed(by_id, "new_"), "key", "full", coalesce=True, maintain_order="left_right"
    )
    either = {name: pl.coalesce(f"old_{name}", f"new_{name}") for name in ("id", "label", "locale", *TRUE)}
    rows = rows.with_columns(**either, paired=pl.col("old_row_no").is_not_null() & pl.col("new_row_no").is_not_null())
    moved = pl.sum_horizontal(
        (pl.col(f"old_true_{axis}") - pl.col(f"new_true_{axis}")).abs() for axis in ("lat", "lon")
    )
    n_paired, n_moved = rows.select(pl.col("paired").sum(), (moved > 1e-3).sum()).row(0)
    if not n_paired or n_moved * 2 > n_paired:
        cause = (
            "the same ids have other true points" if n_paired else f"no {'id' if by_id else 'true point'} is in both"
        )
        raise GeoconfError(
            f"{old.folder.path} and {new.folder.path} are not audits of the same rows: {cause}. "
            "Audit both with the same --column id=NAME."
        )
    return rows


def change() -> pl.Expr:
    """Null for a row that stayed much the same."""
    before, after = pl.col("old_error_m"), pl.col("new_error_m")
    was, now = (pl.col(f"{side}_resolved_lat").is_not_null() for side in ("old", "new"))
    notable = (after - before).abs() > pl.max_horizontal(NOTABLE_SHARE * pl.max_horizontal(before, after), NOTABLE_M)
    return (
        pl.when(was & ~now)
        .then(pl.lit(Change.NEWLY_ABSTAINED.value))
        .when(now & ~was)
        .then(pl.lit(Change.NEWLY_PLACED.value))
        .when(notable & (after < before))
        .then(pl.lit(Change.BETTER.value))
        .when(notable)
        .then(pl.lit(Change.WORSE.value))
    )
