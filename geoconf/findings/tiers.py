"""Whether the one radius of `--flat` serves a geocoder's tiers evenly."""

import polars as pl

from geoconf.findings.concentrations import MISS, fisher_tests, slice_counts
from geoconf.model.cells import as_text
from geoconf.model.fields import BLANK
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Locale, Notice, Quote, Words
from geoconf.model.observations import is_repeat

FALSE_ALARM = 0.01
# A smaller gap in coverage is not worth a notice.
NOTABLE_GAP = 0.05


def advice(rows: pl.DataFrame, columns: InputColumns) -> list[Notice]:
    """A notice that names the tier which is covered worst, if chance does not explain it.

    Each tier is held against the rest of its locale by Fisher's exact test on distinct true points,
    with Bonferroni's correction.
    """
    if "tier" not in columns.roles:
        return []
    column = columns.roles["tier"][0]
    evidence = rows.select("locale", failed=pl.when(~is_repeat()).then(MISS.failed))
    tiers = fisher_tests(slice_counts(evidence, as_text(columns.values(rows, column, ""))))
    uneven = tiers.filter(
        pl.col("p") * len(tiers) < FALSE_ALARM,
        pl.col("rate") > pl.col("elsewhere") + NOTABLE_GAP,
    )
    if uneven.is_empty():
        return []
    worst = uneven.sort("log_likelihood_ratio", "locale", "value").row(-1, named=True)
    notice = Notice(
        "uneven_tiers",
        "Coverage differs by tier: in {locale}, {column} = {tier} is covered {coverage:.0%} of the "
        "time, and other rows {elsewhere:.0%}. Leave out --flat to give each tier its own radius.",
        locale=Locale(worst["locale"]),
        column=Words(column),
        tier=Quote(worst["value"] or BLANK, "(withheld)", column, worst["size"]),
        coverage=1 - worst["rate"],
        elsewhere=1 - worst["elsewhere"],
    )
    return [notice]
