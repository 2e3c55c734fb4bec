"""Notes on radii that are missing, swollen or out of date, each with its cure."""

from difflib import get_close_matches

import polars as pl

from geoconf.auditing.checks.lines import (
    MOST_NAMED,
    RadiiLine,
    has_placed_rows,
    is_primary,
    name_of,
)
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.guarantees import NEVER_CALIBRATED
from geoconf.calibration.radii import is_set_by_gross_errors
from geoconf.errors import listed
from geoconf.model.fields import ALL
from geoconf.quoting import Quoting
from geoconf.units import counted, level_text, share_text

# From this many calibration rows, the split of format 1 costs under about a point of coverage.
SAFE_ROWS_IN_FORMAT_1 = 500


def gross_error_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """A note on the radii that measure how far off a wrong place lies, not how large the right one is."""
    swollen = radii.filter(is_set_by_gross_errors())
    swollen = swollen.sort("n_rows", "coverage", descending=[True, False])
    swollen = swollen.unique("locale", keep="first", maintain_order=True)
    if swollen.is_empty():
        return []
    names = map(_swollen_text, swollen.iter_rows(named=True))
    # Where the radius's own interval reaches down to ordinary errors, the sample may just be unlucky.
    at_its_lowest = swollen.with_columns(radius_m="radius_low_m")
    uncertain = at_its_lowest.filter(~is_set_by_gross_errors().fill_null(False))["locale"]
    outlook = f"More labels may shrink it in {listed(uncertain, 6)}. " if len(uncertain) else ""
    return [
        f"Gross errors set the radius in {listed(names, 6)}. Those rows were put in the wrong place, often a "
        f"namesake. {outlook}Add the region or postcode to the queries, keep further "
        "candidates with --candidates, or set doubtful rows apart with --by."
    ]


def _swollen_text(line: RadiiLine) -> str:
    level = level_text(line["coverage"])
    share = share_text(line["gross_share"])
    return f"{line['locale']} (at {level}; {share} of rows)"


def old_calibration_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """What a calibration that was made in format 1 cannot vouch for."""
    if fitted.stored_version > 1:
        return []
    notice = "This calibration is from geoconf 0.1.0, and cannot test whether these rows are like its labelled ones."
    bounded = radii.drop_nulls("radius_m")
    small = bounded.filter(pl.col("n_calibration") < SAFE_ROWS_IN_FORMAT_1)
    if len(small):
        locales = listed(small["locale"].unique(maintain_order=True))
        notice += f" Its split was not random, so in small locales ({locales}) it may cover less than it says."
    return [f"{notice} Run a new audit of the same rows."]


def uncalibrated_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """A note for each locale or group that has placed rows and that the calibration does not know."""
    is_unseen = pl.col("guarantee") == NEVER_CALIBRATED
    unseen = radii.filter(is_primary, is_unseen, has_placed_rows)
    unseen = unseen.sort("n_rows", descending=True, maintain_order=True)
    largest = unseen.head(MOST_NAMED).iter_rows(named=True)
    notices = [_uncalibrated_notice(line, fitted) for line in largest]
    n_more = len(unseen) - MOST_NAMED
    if n_more > 0:
        notices.append(f"{n_more:,} more were never calibrated; see radii.csv.")
    return notices


def _uncalibrated_notice(line: RadiiLine, fitted: Fitted) -> str:
    rows = counted(line["n_rows"] - line["n_abstained"], "placed row")
    fact = f"{name_of(line, fitted)} was never calibrated, which leaves {rows} unbounded."
    hint = _hint(line["locale"], line["group_name"], fitted.groups)
    return Quoting(f"{fact} {hint}").or_discreetly(fact)


def _hint(locale: str, group: str, calibrated: pl.DataFrame) -> str:
    """What may have been meant: another group of a known locale, or else another locale."""
    name = group
    options = calibrated.filter(locale=locale)["group_name"].to_list()
    if not options:
        name = locale
        options = calibrated["locale"].unique(maintain_order=True).to_list()
    close = _near_miss(name, options)
    if close:
        return f"Did you mean {close}?"
    hint = f"The calibration has: {listed(options, 8)}."
    if locale == ALL:
        hint += f" Name the input's locale, like {options[0]}=FILE."
    return hint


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
