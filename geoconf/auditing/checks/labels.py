"""What an audit says of its labels: those that were skipped, deleted or repeated."""

import polars as pl

from geoconf.auditing.checks.lines import with_figure
from geoconf.model.notice import Count, Listed, Notice
from geoconf.model.observations import is_evidence, true_point_key
from geoconf.model.sampling_design import LINE_TYPES, SamplingDesign
from geoconf.units import level_text

# Repeats are worth a note once they are this share of the labels.
NOTABLE_REPEATS = 0.05


def drawn_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the sampling design as it is saved: a line for each drawn row, with its weight."""
    drawn = rows.select("row_no", *LINE_TYPES).drop_nulls("weight")
    # Each draw of a repeated row now has a row of its own.
    return drawn.with_columns(pl.col("times_drawn").clip(upper_bound=1))


def label_notices(
    rows: pl.DataFrame, radii: pl.DataFrame, design: SamplingDesign | None
) -> list[Notice]:
    """Return the notes on repeated, skipped and deleted labels. `radii` is from `radii_table`."""
    notices = _repeat_notices(rows)
    if design is not None:
        notices += _unlabelled_notices(design) + _level_notices(radii)
    return notices


def _repeat_notices(rows: pl.DataFrame) -> list[Notice]:
    points = rows.select(true_point_key().filter(is_evidence())).to_series()
    n_distinct = points.n_unique()
    if n_distinct >= (1 - NOTABLE_REPEATS) * len(points):
        return []
    return [
        Notice(
            "repeated-true-points",
            "The {rows} have {points}. "
            "Each repeat counts, as it would in your work, but a radius needs enough distinct points. "
            "Remove any rows that are repeated by mistake.",
            rows=Count(len(points), "labelled row"),
            points=Count(n_distinct, "distinct true point"),
        )
    ]


def _unlabelled_notices(design: SamplingDesign) -> list[Notice]:
    n_reached, n_skipped, n_lacking = (
        design.strata.select("n_reached", "n_skipped", "n_lacking").sum().row(0)
    )
    notices = []
    if n_skipped:
        notices.append(
            Notice(
                "skipped-labels",
                "{skipped} of the {reached} that were reached came back with no "
                "true point. Hard rows often have the largest errors, so each counts as a miss. Label them "
                "for smaller radii; drawing others in their place is no cure.",
                skipped=Count(n_skipped),
                reached=Count(n_reached, "drawn row"),
            )
        )
    if n_lacking:
        notices.append(
            Notice(
                "deleted-labels",
                "{rows} had been deleted from the sheets, or could not be read. "
                "Each counts as a miss. Give every sheet with --truth, with all its lines.",
                rows=Count(n_lacking, "drawn row"),
            )
        )
    return notices


def _level_notices(radii: pl.DataFrame) -> list[Notice]:
    """The level to ask for, where it is not a lack of calibration rows that leaves a group unbounded."""
    n = pl.col("n_calibration")
    if_all_were_labelled = (100 * n // (n + 1)) / 100
    highest = pl.col("highest_level")
    short = radii.filter(pl.col("radius_m").is_null(), highest < if_all_were_labelled)
    if short.is_empty():
        return []
    locales = short.group_by("locale").agg(highest.min()).sort("locale")
    levels = [with_figure(locale, level_text(level)) for locale, level in locales.iter_rows()]
    return [
        Notice(
            "highest-level",
            "Too many rows were skipped, repeated or lie in strata with few labels for a radius at every "
            "level. The highest --coverage that can be had: {levels}.",
            levels=Listed(levels),
        )
    ]
