"""The checks that run once all rows are counted. Each gives notes or failures, and some withdraw a guarantee."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from geoconf.auditing.checks import advice, drift
from geoconf.auditing.checks.gates import gate_failures
from geoconf.auditing.checks.lines import has_placed_rows
from geoconf.auditing.checks.region import boundary_notices
from geoconf.calibration.covariate_shift import check as covariate_shift
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import radii_table
from geoconf.calibration.tally import Tally
from geoconf.model.notice import Message
from geoconf.options import Gates


@dataclass(frozen=True)
class Checked:
    """What the checks of one run found."""

    # The locales whose guarantee these rows do not have, each with the cause.
    withdrawn: dict[str, str]
    notices: Sequence[Message]
    failures: Sequence[Message]


def check_audit(fitted: Fitted, tally: Tally, radii: pl.DataFrame, gates: Gates) -> Checked:
    """Check the rows that the radii were fitted on. `radii` is their `radii_table`."""
    shift = _check_shift(fitted, tally, is_batch=False)
    refuted_in, refutations = drift.refutation(radii, fitted)
    refuted = dict.fromkeys(refuted_in, "its test rows refute its radius")
    return Checked(
        withdrawn=refuted | shift.withdrawn,
        notices=[
            *shift.notices,
            *advice.gross_error_notices(radii, fitted),
            *boundary_notices(fitted),
        ],
        failures=[*shift.failures, *refutations, *gate_failures(radii, tally, gates)],
    )


def check_apply(fitted: Fitted, tally: Tally, radii: pl.DataFrame, gates: Gates) -> Checked:
    """Check new rows against the calibration. `radii` is their `radii_table`."""
    shift = _check_shift(fitted, tally, is_batch=True)
    dropped_in, drops = drift.coverage_drop(radii, fitted)
    dropped = dict.fromkeys(dropped_in, "coverage has dropped")
    return Checked(
        withdrawn=dropped | shift.withdrawn,
        notices=[
            *shift.notices,
            *drift.abstention_notices(tally, fitted),
            *advice.uncalibrated_notices(radii, fitted),
            *advice.old_calibration_notices(radii, fitted),
        ],
        failures=[*shift.failures, *drops, *gate_failures(radii, tally, gates)],
    )


def radii_after(radii: pl.DataFrame, tally: Tally, before: Fitted, after: Fitted) -> pl.DataFrame:
    """Return the radii table, made again if the checks have withdrawn a guarantee that it states."""
    if after.withdrawn.keys() <= before.withdrawn.keys():
        return radii
    return radii_table(tally, after)


def _check_shift(fitted: Fitted, tally: Tally, is_batch: bool) -> Checked:
    covariate_shift.refuse_blank_columns(fitted, tally.unlabelled)
    shifts = covariate_shift.find_shifts(fitted, tally.unlabelled, is_batch)
    withdrawn = covariate_shift.causes_by_locale(shifts, float(fitted.method.levels[0]))
    for locale, cause in _withdrawn_in_the_audit(fitted, tally).items():
        withdrawn.setdefault(locale, cause)
    notices = covariate_shift.shift_notices(shifts, withdrawn)
    notices += covariate_shift.lacking_notices(fitted.profile, tally.unlabelled)
    # A radius that no row was given fails nothing.
    placed_in = tally.locales.filter(has_placed_rows)["locale"]
    failing = {locale: cause for locale, cause in withdrawn.items() if locale in placed_in}
    return Checked(withdrawn, notices, covariate_shift.withdrawal_failures(failing))


def _withdrawn_in_the_audit(fitted: Fitted, tally: Tally) -> dict[str, str]:
    """Return the batch's locales whose guarantee the audit withdrew, with the cause. They stay withdrawn."""
    present = tally.locales["locale"]
    return {
        locale: f"in the audit, {cause}"
        for locale, cause in fitted.withdrawn.items()
        if locale in present
    }
