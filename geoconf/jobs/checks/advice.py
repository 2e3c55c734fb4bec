"""Notes on radii that are missing, swollen or out of date, each with its cure."""

from difflib import get_close_matches
from typing import Any

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.errors import listed
from geoconf.layers.radii import NEVER_CALIBRATED, is_set_by_gross_errors
from geoconf.quoting import Quoting
from geoconf.table.fields import ALL
from geoconf.units import counted, level_text, share_text

MOST_NAMED = 20
# From this many calibration rows, the split of format 1 costs under about a point of coverage.
SAFE_ROWS_IN_FORMAT_1 = 500


def name_of(line: dict[str, Any], fitted: Fitted) -> str:
    """What a line of the radii table is called in a sentence."""
    return f"{line['locale']} / {line['group_name']}" if fitted.method.grouped else str(line["locale"])


def gross_error_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """A note on the radii that measure how far off a wrong place lies, not how large the right one is."""
    swollen = radii.filter(is_set_by_gross_errors()).sort("n_rows", "coverage", descending=[True, False])
    swollen = swollen.unique("locale", keep="first", maintain_order=True)
    if swollen.is_empty():
        return []
    names = [
        f"{line['locale']} (at {level_text(line['coverage'])}; {share_text(line['gross_share'])} of rows)"
        for line in swollen.iter_rows(named=True)
    ]
    return [
        f"Gross errors set the radius in {listed(names, 6)}. Those rows were put in the wrong place, often a "
        "namesake, and more labels will not shrink it. Add the region or postcode to the queries, keep further "
        "candidates with --candidates, or set doubtful rows apart with --by."
    ]


def old_calibration_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """What a calibration that was made in format 1 cannot vouch for."""
    if fitted.stored_version > 1:
        return []
    notice = "This calibration is from geoconf 0.1.0, and cannot test whether these rows are like its labelled ones."
    small = radii.drop_nulls("radius_m").filter(pl.col("n_calibration") < SAFE_ROWS_IN_FORMAT_1)
    if len(small):
        locales = listed(small["locale"].unique(maintain_order=True))
        notice += f" Its split was not random, so in small locales ({locales}) it may cover less than it says."
    return [f"{notice} Run a new audit of the same rows."]


def uncalibrated_notices(radii: pl.DataFrame, fitted: Fitted) -> list[str]:
    """A note for each locale or group that has placed rows and that the calibration does not know."""
    unseen = radii.filter(
        pl.col("level_no") == 1,
        pl.col("guarantee") == NEVER_CALIBRATED,
        pl.col("n_rows") > pl.col("n_abstained"),
    ).sort("n_rows", descending=True, maintain_order=True)
    known = dict(fitted.groups.select(GROUP_KEY).group_by("locale", maintain_order=True).agg("group_name").iter_rows())
    notices: list[str] = []
    for line in unseen.head(MOST_NAMED).iter_rows(named=True):
        rows = counted(line["n_rows"] - line["n_abstained"], "placed row")
        hint = _hint(line["locale"], line["group_name"], known)
        fact = f"{name_of(line, fitted)} was never calibrated, which leaves {rows} unbounded."
        notices.append(Quoting(f"{fact} {hint}").or_discreetly(fact))
    if len(unseen) > MOST_NAMED:
        notices.append(f"{len(unseen) - MOST_NAMED:,} more were never calibrated; see radii.csv.")
    return notices


def _hint(locale: str, group: str, known: dict[str, list[str]]) -> str:
    name, options = (group, known[locale]) if locale in known else (locale, list(known))
    if close := _near_miss(name, options):
        return f"Did you mean {close}?"
    hint = f"The calibration has: {listed(options, 8)}."
    if locale == ALL:
        hint += f" Name the input's locale, like {options[0]}=FILE."
    return hint


def _near_miss(name: str, options: list[str]) -> str | None:
    folded = {option.casefold(): option for option in options}
    typed = name.casefold()
    begins_alike = [
        key for key in folded if typed.startswith(key) or key.startswith(typed) or sorted(key) == sorted(typed)
    ]
    close = get_close_matches(typed, folded, 1, 0.7) or begins_alike
    return folded[close[0]] if close else None
