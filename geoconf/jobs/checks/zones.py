"""Whether new labelled rows bear out the trust in zones."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.zones.bounds import excess_chance
from geoconf.calibration.zones.trust import CLASS_KEY
from geoconf.errors import listed
from geoconf.jobs.checks.drift import CURE
from geoconf.jobs.checks.lines import MOST_NAMED
from geoconf.layers.zones import ZoneTally
from geoconf.units import level_text, share_text

# The chance of the alarm, at most, while every trusted class keeps within the limit.
FALSE_ALARM = 0.01


def contradiction(fitted: Fitted, tally: ZoneTally | None) -> tuple[list[str], list[str]]:
    """The locales whose trusted rows are in the wrong zone more often than the limit allows, and the failure."""
    if tally is None or fitted.zone_trust is None:
        return [], []
    limit = float(fitted.overlays.zone_error)
    trusted = fitted.zone_trust.classes.filter("trusted")
    classes = tally.classes.join(trusted, CLASS_KEY, "semi").filter(pl.col("n_checked") > 0)
    classes = classes.select("locale", "n_checked_wrong", "n_checked")
    # An excess that is too small to see in any one class can be plain in a locale's together.
    tests = pl.concat([classes.group_by("locale").sum(), classes])

    evidence: dict[str, str] = {}
    for locale, n_wrong, n_checked in tests.iter_rows():
        if excess_chance(n_wrong, n_checked, limit) * len(tests) < FALSE_ALARM:
            evidence.setdefault(locale, f"{share_text(n_wrong / n_checked)} of {n_checked:,}")
    if not evidence:
        return [], []
    locales = sorted(evidence)
    names = listed([f"{locale} ({evidence[locale]})" for locale in locales], MOST_NAMED)
    failure = (
        f"More than {level_text(limit)} of rows in trusted classes are in the wrong zone in {names}, "
        f"so all rows there are doubtful. {CURE}"
    )
    return locales, [failure]
