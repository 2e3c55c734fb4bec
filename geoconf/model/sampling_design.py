"""How the labels were drawn: the one record from which every weight comes.

`sample` draws each stratum in a random order, and writes the stratum, its size and the row's turn
on each line of its sheet. The weights are the usual ones of a stratified sample, the stratum's rows
over its draws (Horvitz and Thompson, 1952).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from geoconf.errors import GeoconfError

# Fields of a sheet. A stratum is named by its kind and a number, like "by tier #2", since the name
# of its group could give away the geocoder's answer.
STRATUM = "stratum"
STRATUM_ROWS = "stratum_rows"
DRAW_NO = "draw_no"
NOT_FOUND = "not_found"

# The kinds of stratum. That of groups goes on with the columns that they were formed by.
BY_LOCALE = "locale"
BY_GROUP = "by "
UNANSWERED = "unanswered"

# The file in an audit's folder that holds its design.
FILE_NAME = "drawn.csv"

# What the design says of one line of the truth. Rows that are read with a design have these too.
LINE_TYPES = {
    # Unique across locales. Null for a label that `sample` did not draw.
    STRATUM: pl.String,
    # Null where a sheet has lost it. Its labels are then a simple random sample, and weigh 1.
    STRATUM_ROWS: pl.Int64,
    # The rows of the input that it stands for. Null if the labellers stopped before it.
    "weight": pl.Float64,
    # Drawn and reached, but passed over or marked as not found.
    "is_skipped": pl.Boolean,
    # Above 1 where the input repeats the row and several repeats were drawn. Null if not recorded.
    "times_drawn": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """The strata of a sample, their sizes, and the rows that were drawn and not labelled."""

    # `LINE_TYPES` for each line of the truth, in its order.
    lines: pl.DataFrame
    # For each `stratum`: its `locale`, `kind`, `stratum_rows` and `last_draw_no`, and how many of
    # its draws are `n_reached`, `n_skipped` and `n_lacking` (deleted, or with an unreadable point).
    strata: pl.DataFrame

    @classmethod
    def of(cls, lines: pl.DataFrame, draws: pl.DataFrame) -> Self:
        """From the truth's `lines`, and the `draws` that its sheets record.

        Lines have `locale`, `is_labelled` and `is_unreadable`. Draws are from `draws_of_sheet`,
        each with the position of its `line`.
        """
        lines = lines.with_row_index("line")
        draws = _each_draw_once(draws).join(lines.drop("locale"), "line")
        strata = _strata_of(draws)
        is_usable = pl.col("is_reached") & ~pl.col("is_unreadable")
        draws = draws.join(strata.select(STRATUM, "weight"), STRATUM, "left")
        drawn = draws.group_by("line").agg(
            pl.col(STRATUM, STRATUM_ROWS).sort_by(~is_usable, STRATUM).first(),
            weight=pl.when(is_usable.any()).then(pl.col("weight").filter(is_usable).sum()),
            is_skipped=(is_usable & ~pl.col("is_labelled")).any(),
            times_drawn=pl.when(pl.col("is_numbered").all()).then(is_usable.sum()),
        )
        lines = lines.join(drawn, "line", "left", maintain_order="left")
        lines = _with_undrawn_labels_weighted(lines)
        return cls(
            lines.select(list(LINE_TYPES)).cast(pl.Schema(LINE_TYPES)), strata.drop("weight")
        )

    def of_lines(self, positions: pl.Series) -> pl.DataFrame:
        """`LINE_TYPES` for rows that were joined to these lines of the truth, or to none."""
        return self.lines.select(pl.all().gather(positions))


def saved_lines(folder: Path) -> pl.DataFrame | None:
    """`row_no` and `LINE_TYPES` of the drawn rows in an audit's folder, if it had a design."""
    path = folder / FILE_NAME
    if not path.exists():
        return None
    try:
        return pl.read_csv(path.read_bytes(), schema={"row_no": pl.Int64, **LINE_TYPES})
    except pl.exceptions.PolarsError as error:
        raise GeoconfError(f"{path} is damaged. Restore it, or audit again.") from error


def kind_of(by: tuple[str, ...]) -> str:
    """The kind of the strata of placed rows, in a draw by these columns."""
    return BY_GROUP + ", ".join(sorted(by)) if by else BY_LOCALE


def columns_of(kind: str) -> set[str]:
    """The columns that strata of this kind were formed by, in lower case.

    >>> sorted(columns_of(kind_of(("Tier", "state")))), columns_of(BY_LOCALE)
    (['state', 'tier'], set())
    """
    if not kind.startswith(BY_GROUP):
        return set()
    return set(kind.removeprefix(BY_GROUP).casefold().split(", "))


def stratum_key() -> pl.Expr:
    """A name for each stratum with its size and locale, since separate draws may use the same name."""
    size = pl.col(STRATUM_ROWS).cast(pl.String).fill_null("unknown")
    return pl.format("{} of {} rows in {}", STRATUM, size, pl.col("locale").fill_null("all"))


def draws_of_sheet(sheet: pl.DataFrame) -> pl.DataFrame:
    """Which draws of one sheet the labellers reached: in each stratum, those up to the last one tried.

    `sheet` has `locale`, the sheet's fields and `is_tried`. Without a `draw_no`, as on the sheets of
    geoconf 0.2.0, the order of the lines is the order of the draw.
    """
    draws = sheet.with_columns(
        stratum_key().alias(STRATUM),
        kind=pl.col(STRATUM).str.replace(r"\s*#\d+$", ""),
        is_numbered=pl.col(DRAW_NO).is_not_null(),
    )
    turn = pl.col(DRAW_NO).fill_null(pl.int_range(1, pl.len() + 1).over(STRATUM))
    last_tried = pl.col(DRAW_NO).filter("is_tried").max().over(STRATUM).fill_null(0)
    return draws.with_columns(turn).with_columns(is_reached=pl.col(DRAW_NO) <= last_tried)


def _each_draw_once(draws: pl.DataFrame) -> pl.DataFrame:
    """Merge the records of a draw that is in several files, such as a sheet and its GeoPackage."""
    turn = pl.when("is_numbered").then(DRAW_NO).alias("turn")
    return draws.group_by("line", STRATUM, turn).agg(
        pl.first("locale", "kind", STRATUM_ROWS, DRAW_NO, "is_numbered"),
        pl.col("is_reached").any(),
    )


def _strata_of(draws: pl.DataFrame) -> pl.DataFrame:
    """The table of strata, with the `weight` of one draw."""
    is_reached, is_unreadable = pl.col("is_reached"), pl.col("is_unreadable")
    turn = pl.col(DRAW_NO)
    turns = turn.filter("is_numbered", turn <= turn.filter(is_reached).max())
    n_deleted = (turns.max() - turns.min() + 1 - turns.n_unique()).fill_null(0)
    strata = draws.group_by(STRATUM).agg(
        pl.first("locale", "kind", STRATUM_ROWS),
        last_draw_no=turn.max(),
        n_reached=(is_reached & ~is_unreadable).sum().cast(pl.Int64),
        n_skipped=(is_reached & ~is_unreadable & ~pl.col("is_labelled")).sum().cast(pl.Int64),
        n_lacking=n_deleted + is_unreadable.sum(),
    )
    # Draws of two kinds each cover the whole locale, so they share it by their numbers of labels.
    is_placed = pl.col("kind") != UNANSWERED
    n_placed = pl.col("n_reached") * is_placed
    share = n_placed.sum().over("locale", "kind") / n_placed.sum().over("locale")
    weight = (
        pl.coalesce(STRATUM_ROWS, "n_reached")
        / pl.col("n_reached")
        * pl.when(is_placed).then(share).otherwise(1)
    )
    return strata.with_columns(weight=weight).sort(STRATUM)


def _with_undrawn_labels_weighted(lines: pl.DataFrame) -> pl.DataFrame:
    """A label from any other file is taken for a random row of its locale, and gets the mean weight."""
    weight = pl.col("weight")
    usual = pl.coalesce(weight.mean().over("locale"), weight.mean(), 1.0)
    return lines.with_columns(
        weight.fill_null(pl.when("is_labelled").then(usual)),
        pl.col("is_skipped").fill_null(False),
    )
