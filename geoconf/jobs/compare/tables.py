"""A comparison in figures, for compare.csv, and in words."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from geoconf.conformal.paired import Shift
from geoconf.errors import listed
from geoconf.export.report import Cell, Line, Report
from geoconf.jobs.compare.pairing import Side
from geoconf.jobs.compare.verdicts import Judgement, change_counts
from geoconf.regions.cut import Cut
from geoconf.table.fields import Change
from geoconf.units import counted, distance_text, level_text, share_text

# The endings of a measure's columns, in the order of `Shift`.
PARTS = ("old", "new", "change", "change_low", "change_high")
KEY = (
    "Within the old radius is the share of labelled rows, abstentions included, placed within that same "
    "distance; in brackets is a 95% interval for its change. Verdicts are stricter than the intervals: "
    "equally good resolvers get one anywhere in the table in at most 5% of comparisons."
)


def table(judgements: dict[str, Judgement]) -> pl.DataFrame:
    """A line for each locale. What is unknown or unbounded is null."""
    records = [_record(locale, judgement) for locale, judgement in judgements.items()]
    figures = pl.selectors.float()
    finite = pl.when(figures.is_finite()).then(figures)
    return pl.DataFrame(records, infer_schema_length=None).with_columns(finite)


def report(old: Side, new: Side, rows: pl.DataFrame, judgements: dict[str, Judgement]) -> Report:
    """`rows` are those of `pairing.paired`."""
    title = f"From {old.name} to {new.name}"
    level = level_text(old.fitted.method.levels[0])
    pairs = counted(int(rows["paired"].sum()), "paired row")
    counts = change_counts(rows)
    changes = [f"{counts[kind]:,} {kind.replace('_', ' ')}" for kind in Change]
    return Report(
        title=title,
        facts=[f"{title}, of {pairs}: {', '.join(changes)}."],
        headers=["locale", f"{level} radius", "abstention", "within the old radius", "verdict"],
        lines=[_line(locale, judgement) for locale, judgement in judgements.items()],
        key=KEY,
        table_file="compare.csv",
        wordy=frozenset({0, 4}),
        notices=_notices(old, new, rows, judgements),
    )


def _record(locale: str, judgement: Judgement) -> dict[str, Any]:
    record: dict[str, Any] = {
        "locale": locale,
        "verdict": judgement.verdict.value,
        "n_paired": judgement.n_paired,
    }
    for measure, shift in judgement.shifts._asdict().items():
        for part, value in zip(PARTS, shift, strict=True):
            record[f"{measure}_{part}"] = value
    for kind in Change:
        record[f"n_{kind}"] = judgement.n_changed[kind]
    return record


def _line(locale: str, judgement: Judgement) -> Line:
    shifts = judgement.shifts
    cells = [
        Cell(locale),
        _from_to(shifts.radius_m, distance_text),
        _from_to(shifts.abstention, share_text),
        _with_interval(shifts.within_old_radius),
        Cell(judgement.verdict.value),
    ]
    return Line(locale, cells, judgement.n_paired)


def _from_to(shift: Shift, text: Callable[[float], str]) -> Cell:
    if math.isnan(shift.old):
        return Cell("–")
    return Cell(text(shift.new), before=text(shift.old))


def _with_interval(share: Shift) -> Cell:
    cell = _from_to(share, share_text)
    if math.isnan(share.low):
        return cell
    points = f"{100 * share.low:+.1f} to {100 * share.high:+.1f}"
    return replace(cell, aside=points.replace("-", "−"))


def _notices(
    old: Side, new: Side, rows: pl.DataFrame, judgements: dict[str, Judgement]
) -> list[str]:
    notices = []
    for side, partner in ((old, "new_row_no"), (new, "old_row_no")):
        n_alone = rows[partner].null_count()
        if n_alone:
            notices.append(
                f"{counted(n_alone)} of {side.name} found no partner, and count only towards its radius."
            )
        unpaired = _locales_without_pairs(rows, partner)
        if unpaired:
            notices.append(
                f"No row of {side.name} in {listed(unpaired, 5)} has a partner, so nothing there is compared."
            )
    if isinstance(old.fitted.region, Cut) or isinstance(new.fitted.region, Cut):
        notices.append(
            "The radii here are of plain circles, one per locale, recomputed from each audit's errors. "
            "Only the end-to-end share rests on the regions that were cut to boundaries."
        )
    elif _has_finer_radii(old) or _has_finer_radii(new):
        notices.append(
            "The radii here are one per locale, recomputed from each audit's calibration rows."
        )
    if old.fitted.method.by or new.fitted.method.by:
        notices.append(
            "The verdicts and shares weigh each label by its group's rows. The radii and the counts of "
            "changes do not, so if the labels favour some groups, read each group's radius in the audits."
        )
    undecidable = [
        locale for locale, judgement in judgements.items() if judgement.has_too_few_towns
    ]
    if undecidable:
        notices.append(
            f"Rows changed in {listed(undecidable, 5)}, but in too few towns to tell a change from luck. "
            "See the layer changes, or label rows in more towns."
        )
    return notices


def _locales_without_pairs(rows: pl.DataFrame, partner: str) -> list[str]:
    """Those that have rows which lack this `partner`, and no pair at all."""
    locales = rows.group_by("locale").agg(pl.col("paired").any(), lacks=pl.col(partner).has_nulls())
    return sorted(locales.filter("lacks", ~pl.col("paired"))["locale"])


def _has_finer_radii(side: Side) -> bool:
    return side.fitted.method.grouped or side.fitted.scale is not None
