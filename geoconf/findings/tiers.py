"""Whether one radius serves a geocoder's tiers evenly."""

from typing import Any

import polars as pl

from geoconf.findings.slices import TROUBLES, evidence, scored_slices, slice_counts
from geoconf.findings.towns import POINTS, Towns
from geoconf.table.cells import as_text
from geoconf.table.fields import BLANK
from geoconf.table.input_columns import InputColumns

FALSE_ALARM = 0.01
MISSES = TROUBLES[1]


def advice(rows: pl.DataFrame, columns: InputColumns) -> list[str]:
    """A notice that names the tier which is covered worst, if chance does not explain it."""
    if "tier" not in columns.roles:
        return []
    tier = columns.roles["tier"][0]
    rows = evidence(rows)
    checked = rows.select("locale", *POINTS, hit=MISSES.hit, tier=as_text(columns.values(rows, tier, "")))
    worst = _worst_tier(checked.drop_nulls("hit"))
    if worst is None:
        return []
    flag = tier if tier.isidentifier() else f'"{tier}"'
    return [
        f"Coverage differs by tier: in {worst['locale']}, {tier} = {worst['value'] or BLANK} is covered "
        f"{1 - worst['hits'] / worst['size']:.0%} of the time, and other rows {1 - worst['elsewhere']:.0%}. "
        f"Add --by {flag} to give each tier its own radius."
    ]


def _worst_tier(checked: pl.DataFrame) -> dict[str, Any] | None:
    tiers = scored_slices(slice_counts(checked.select("locale", "hit"), checked["tier"], ["hit"]), "hit")
    bar = FALSE_ALARM / max(1, len(tiers))
    rate = pl.col("hits") / pl.col("size")
    uneven = tiers.filter(pl.col("p") < bar, rate > pl.col("elsewhere") + 0.05)
    for line in uneven.sort("deviance", "locale", descending=True).iter_rows(named=True):
        local = checked.filter(pl.col("locale") == line["locale"])
        if Towns(local, MISSES).beyond_chance(local["tier"], bar).eq_missing(line["value"]).any():
            return line
    return None
