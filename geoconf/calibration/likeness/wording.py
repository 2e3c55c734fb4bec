"""Differences between labelled and unlabelled rows, in words. They name columns, and never a value."""

from geoconf.calibration.likeness.differences import Difference
from geoconf.errors import listed
from geoconf.units import counted

CURE = (
    "Label rows drawn at random from all the rows that need a radius (`geoconf sample` draws them), "
    "and audit again on those alone; "
    "or keep to rows like the labelled ones."
)
MOST_NAMED = 10
# Below this share, rows in places without a label are not what sets the two apart.
NOTABLE_UNSEEN_SHARE = 0.3


def causes_by_locale(differences: list[Difference], level: float) -> dict[str, str]:
    """For each locale with a harmful difference, why its guarantee is withdrawn."""
    harmful: dict[str, list[Difference]] = {}
    for difference in differences:
        if difference.is_harmful:
            harmful.setdefault(difference.locale, []).append(difference)
    return {locale: _cause(own, level) for locale, own in harmful.items()}


def withdrawal_failures(causes: dict[str, str]) -> list[str]:
    """A sentence for each withdrawn locale; the last gives the cure."""
    failures = [
        f"The guarantee is withdrawn for {locale}: {cause}." for locale, cause in causes.items()
    ]
    if len(failures) > MOST_NAMED:
        rest = list(causes)[MOST_NAMED:]
        failures = failures[:MOST_NAMED]
        failures.append(f"It is also withdrawn for {listed(rest, 300)}.")
    if failures:
        failures[-1] += f" {CURE}"
    return failures


def harmless_notices(differences: list[Difference], withdrawn: dict[str, str]) -> list[str]:
    """One note for all the locales that differ and keep their guarantee."""
    harmless = [difference for difference in differences if difference.locale not in withdrawn]
    if not harmless:
        return []
    locales = sorted({difference.locale for difference in harmless})
    return [
        f"In {listed(locales)}, the labelled rows differ from the rows without a true point in {_ways(harmless)}. "
        "By the labelled rows' errors, that is unlikely to cost 3 points of coverage."
    ]


def lacking_notices(columns: list[str]) -> list[str]:
    """A note on the columns that bear on error and could not be compared."""
    if not columns:
        return []
    return [
        f"The rows without a true point have no {listed(columns)}, so geoconf cannot tell whether they are like the "
        "labelled rows in that, as the guarantee needs. Keep that column in the input."
    ]


def _cause(harmful: list[Difference], level: float) -> str:
    worst = harmful[0]
    cause = f"its labelled rows are unlike its {counted(worst.n_unlabelled)} without a true point in {_ways(harmful)}"
    if worst.unseen_share > NOTABLE_UNSEEN_SHARE:
        where = "lie in areas" if worst.column is None else f"have a {worst.column}"
        cause += f" ({worst.unseen_share:.0%} of those {where} with no label)"
    return f"{cause}, so the {level * 100:g}% radius may fall over 3 points short on them"


def _ways(differences: list[Difference]) -> str:
    ways = dict.fromkeys(difference.column or "where they lie" for difference in differences)
    return " and in ".join(list(ways)[:3])
