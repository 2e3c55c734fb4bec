"""Notes on radii that are missing, swollen or out of date, each with its cure."""

from difflib import get_close_matches
from typing import Final

import polars as pl

from geoconf.auditing.checks.lines import MOST_NAMED, has_placed_rows, name_of
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.guarantees import NEVER_CALIBRATED
from geoconf.calibration.radii import RadiiLine, is_primary, is_set_by_gross_errors
from geoconf.model.fields import ALL
from geoconf.model.notice import Count, Group, Listed, Locale, Notice, Words
from geoconf.units import level_text, share_text

# From this many calibration rows, the split of format 1 costs under about a point of coverage.
SAFE_ROWS_IN_FORMAT_1 = 500
GROSS_ERRORS: Final = "gross-errors"


def gross_error_notices(radii: pl.DataFrame, fitted: Fitted) -> list[Notice]:
    """Note the locales where so many pins are in the wrong place that those errors set the radius."""
    swollen = radii.filter(is_set_by_gross_errors())
    swollen = swollen.sort("n_rows", "coverage", descending=[True, False])
    swollen = swollen.unique("locale", keep="first", maintain_order=True)
    if swollen.is_empty():
        return []
    # Where the radius's own interval reaches down to ordinary errors, the sample may just be unlucky.
    at_its_lowest = swollen.with_columns(
        pl.col("nearest_miss_m") * pl.col("radius_low_m") / pl.col("radius_m")
    )
    uncertain = at_its_lowest.filter(~is_set_by_gross_errors().fill_null(False))["locale"]
    outlook = Notice(
        "may-shrink",
        "More labels may shrink it in {locales}. ",
        locales=Listed(map(Locale, uncertain), 6),
    )
    return [
        Notice(
            GROSS_ERRORS,
            "Gross errors set the radius in {locales}. Those rows were put in the wrong place, often a "
            "namesake. {outlook}Add the region or postcode to the queries, keep further "
            "candidates with --candidates, or set doubtful rows apart with --by.",
            locales=Listed((_with_gross_share(line, fitted) for line in swollen.to_dicts()), 6),
            outlook=outlook if len(uncertain) else Words(""),
        )
    ]


def _with_gross_share(line: RadiiLine, fitted: Fitted) -> Notice:
    return Notice(
        "gross-share",
        "{name} (at {level}; {share} of rows)",
        name=name_of(line, fitted),
        level=Words(level_text(line["coverage"])),
        share=Words(share_text(line["gross_share"])),
    )


def old_calibration_notices(radii: pl.DataFrame, fitted: Fitted) -> list[Notice]:
    """Note what a calibration from geoconf 0.1.0 cannot check or guarantee."""
    if fitted.stored_version > 1:
        return []
    bounded = radii.drop_nulls("radius_m")
    small = bounded.filter(pl.col("n_calibration") < SAFE_ROWS_IN_FORMAT_1)
    on_split = Notice(
        "old-split",
        " Its split was not random, so in small locales ({locales}) it may cover less than it says.",
        locales=Listed(map(Locale, small["locale"].unique(maintain_order=True))),
    )
    return [
        Notice(
            "old-calibration",
            "This calibration is from geoconf 0.1.0, and cannot test whether these rows are like its "
            "labelled ones.{on_split} Run a new audit of the same rows.",
            on_split=on_split if len(small) else Words(""),
        )
    ]


def uncalibrated_notices(radii: pl.DataFrame, fitted: Fitted) -> list[Notice]:
    """Note each locale or group that has placed rows and that the calibration does not know."""
    is_unseen = pl.col("guarantee") == NEVER_CALIBRATED
    unseen = radii.filter(is_primary, is_unseen, has_placed_rows)
    unseen = unseen.sort("n_rows", descending=True, maintain_order=True)
    notices = [
        Notice(
            "never-calibrated",
            "{name} was never calibrated, which leaves {rows} unbounded. {hint}",
            name=name_of(line, fitted),
            rows=Count(line["n_placed"], "placed row"),
            hint=_hint(line["locale"], line["group_name"], fitted.groups),
        )
        for line in unseen.head(MOST_NAMED).iter_rows(named=True)
    ]
    n_more = len(unseen) - MOST_NAMED
    if n_more > 0:
        notices.append(
            Notice(
                "more-uncalibrated", "{n:,} more were never calibrated; see radii.csv.", n=n_more
            )
        )
    return notices


def _hint(locale: str, group: str, calibrated: pl.DataFrame) -> Notice:
    """Suggest what may have been meant: another group of a known locale, or else another locale."""
    groups = calibrated.filter(locale=locale)["group_name"].to_list()
    options = groups or calibrated["locale"].unique(maintain_order=True).to_list()
    kind = Group if groups else Locale
    close = _near_miss(group if groups else locale, options)
    if close:
        return Notice("near-miss", "Did you mean {name}?", name=kind(close))
    known = Notice(
        "calibrated", "The calibration has: {names}.", names=Listed(map(kind, options), 8)
    )
    if locale != ALL:
        return known
    return Notice(
        "name-the-locale",
        "{known} Name the input's locale, like {name}=FILE.",
        known=known,
        name=kind(options[0]),
    )


def _near_miss(name: str, options: list[str]) -> str | None:
    folded = {option.casefold(): option for option in options}
    typed = name.casefold()
    close = get_close_matches(typed, folded, n=1, cutoff=0.7)
    if not close:
        close = [option for option in folded if _is_slip(typed, option)]
    return folded[close[0]] if close else None


def _is_slip(typed: str, option: str) -> bool:
    """Whether one begins with the other, or has its letters in another order."""
    if typed.startswith(option) or option.startswith(typed):
        return True
    return sorted(typed) == sorted(option)
