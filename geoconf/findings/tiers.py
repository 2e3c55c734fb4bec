"""Whether the one radius of `--flat` serves a geocoder's tiers evenly."""

from typing import Any

import polars as pl

from geoconf.findings.evidence import at_distinct_true_points
from geoconf.findings.failures import MISS
from geoconf.findings.slice_counts import SliceCounter
from geoconf.findings.slices import scored_slices
from geoconf.findings.towns import POINTS, Towns
from geoconf.model.cells import as_text
from geoconf.model.fields import BLANK
from geoconf.model.input_columns import InputColumns

FALSE_ALARM = 0.01
# A smaller gap in coverage is not worth a notice.
NOTABLE_GAP = 0.05


def advice(rows: pl.DataFrame, columns: InputColumns) -> list[str]:
    """A notice that names the tier which is covered worst, if chance does not explain it."""
    if "tier" not in columns.roles:
        return []
    column = columns.roles["tier"][0]
    rows = at_distinct_true_points(rows)
    tiers = as_text(columns.values(rows, column, ""))
    checked = rows.select("locale", *POINTS, hit=MISS.hit, tier=tiers).drop_nulls("hit")
    worst = _worst_tier(checked)
    if worst is None:
        return []
    tier = worst["value"] or BLANK
    coverage = 1 - worst["rate"]
    elsewhere = 1 - worst["elsewhere"]
    return [
        f"Coverage differs by tier: in {worst['locale']}, {column} = {tier} is covered "
        f"{coverage:.0%} of the time, and other rows {elsewhere:.0%}. "
        "Leave out --flat to give each tier its own radius."
    ]


def _worst_tier(checked: pl.DataFrame) -> dict[str, Any] | None:
    counts = SliceCounter(checked.select("locale", "hit")).counts(checked["tier"])
    tiers = scored_slices(counts, "hit")
    p_to_beat = FALSE_ALARM / max(1, len(tiers))
    uneven = tiers.filter(
        pl.col("p") < p_to_beat,
        pl.col("rate") > pl.col("elsewhere") + NOTABLE_GAP,
    )
    worst_first = uneven.sort("deviance", "locale", descending=True)
    for tier in worst_first.iter_rows(named=True):
        local = checked.filter(locale=tier["locale"])
        confirmed = Towns(local, MISS).beyond_chance(local["tier"], p_to_beat)
        if confirmed.eq_missing(tier["value"]).any():
            return tier
    return None
