"""How many rows each label stands for, and how many rows no label stands for."""

import polars as pl

from geoconf.model.fields import TRUE
from geoconf.model.notice import Count, Message, Notice, Words
from geoconf.model.sampling_design import STRATUM_ROWS
from geoconf.units import share_text

is_labelled = pl.col("is_labelled")
is_paired = pl.col("is_paired")


def with_weights(rows: pl.DataFrame, answers: list[pl.DataFrame]) -> pl.DataFrame:
    """Add these fields to rows that have `locale`, `is_labelled` and `is_paired`.

    - `weight`: the rows that a label stands for, and 0 without one. It is that of the sampling design
      or, in a locale with no known stratum size, that of a simple random sample.
    - `answer_weight`: the row's weight in the share of rows that get an answer. That share needs no
      label, so where every run has all of a locale's rows, each counts once.
    - `unseen`: the share of the locale's rows that no drawn row stands for.
    - `is_skipped`: whether the row was drawn, and then passed over.
    """
    source = max(answers, key=lambda own: _fit_of_design(own, rows["is_labelled"]))
    design = rows.select(
        "locale",
        "is_labelled",
        "is_paired",
        source[STRATUM_ROWS],
        drawn_weight=source["weight"],
        is_skipped=source["is_skipped"],
        is_in_source=source["outcome"].is_not_null(),
        is_in_all=pl.all_horizontal(own["outcome"].is_not_null() for own in answers),
    )
    # A label that the design does not know stands for itself alone.
    designed = pl.col("drawn_weight").fill_null(is_labelled.cast(pl.Float64))
    is_scored = is_labelled & is_paired
    is_undrawn = is_paired & ~is_labelled & pl.col("is_skipped").is_null()
    locales = design.group_by("locale").agg(
        has_design=pl.col(STRATUM_ROWS).count() > 0,
        has_labels=is_scored.any(),
        rows_per_draw=is_paired.sum() / designed.filter(is_scored).sum(),
        seen=designed.sum() / pl.col("is_in_source").sum(),
        is_whole=is_undrawn.any() & (~is_undrawn | pl.col("is_in_all")).all(),
    )
    design = design.join(locales, "locale", "left", maintain_order="left")
    weight = designed * pl.when("has_design").then(1).otherwise("rows_per_draw")
    weight = pl.when(is_labelled).then(weight).otherwise(0.0)
    seen = pl.when(~pl.col("has_labels")).then(0).when("has_design").then("seen").otherwise(1)
    return rows.hstack(
        design.select(
            weight=weight,
            answer_weight=pl.when("is_whole").then(1.0).otherwise(weight),
            unseen=(1 - seen).round(9).clip(0),
            is_skipped=pl.col("is_skipped").fill_null(False),
        )
    )


def cautions(rows: pl.DataFrame) -> list[Message]:
    """Return notes on weighted labels, on skipped rows, and on rows that no label stands for."""
    found: list[Message] = []
    if (rows["weight"] > 1).any():
        n_rows = Count(max(len(rows), round(rows["weight"].sum())), "row")
        found.append(
            Notice("weighted", "The labels are weighted to stand for all {rows}.", rows=n_rows)
        )
    if n_skipped := int(rows["is_skipped"].sum()):
        found.append(
            Notice(
                "skipped_left_out",
                "Labellers skipped {rows}, and the shares leave them out. "
                "Skipped rows are often the hard ones, so every share may be too high.",
                rows=Count(n_skipped, "drawn row"),
            )
        )
    if unseen := float(rows["unseen"].sum()):
        found.append(
            Notice(
                "unrepresented",
                "No label stands for {share} of the rows. The figures take answers there to be like "
                "the others, and a verdict is given only if it holds whatever they are. "
                "Draw such rows with `geoconf sample --unanswered`.",
                share=Words(share_text(unseen / len(rows))),
            )
        )
    return found


def _fit_of_design(own: pl.DataFrame, is_scored: pl.Series) -> tuple[bool, float, float]:
    """Return a sort key for choosing among runs' designs: recorded ones first, then by labels kept.

    An audit of 0.2.0 records only its groups. The labels came from the one whose groups they follow
    least evenly.
    """
    weights = own["weight"]
    if not own[STRATUM_ROWS].count():
        return False, 0, 0
    kept = weights.filter(is_scored)
    share_kept = len(kept) / max(1, own[TRUE.lat].count())
    return own["is_skipped"].count() > 0, share_kept, float((kept**2).sum())
