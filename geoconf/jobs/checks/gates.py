"""The limits that users set on radius and abstention."""

import math
from fractions import Fraction

import polars as pl

from geoconf.errors import listed
from geoconf.layers.tally import Tally
from geoconf.options import Gates
from geoconf.units import counted, distance_text, level_text, share_text

MOST_NAMED = 300
# A broken line can hold any text where its locale should be. This many alike are a locale.
FEWEST_INVALID_ROWS_OF_A_LOCALE = 5


def gate_failures(radii: pl.DataFrame, tally: Tally, gates: Gates) -> list[str]:
    """A sentence for each gate that fails. A row that is invalid got no answer, as one that abstained."""
    failures = []
    if gates.max_radius_m is not None:
        failures += _radius_failures(radii, tally, gates.max_radius_m)
    if gates.max_abstention is not None:
        failures += _abstention_failures(tally, gates.max_abstention)
    return failures


def unanswered(tally: Tally) -> pl.DataFrame:
    """For each locale, `n_all` rows, of which `n_unanswered` abstained or are invalid, and `n_invalid`."""
    invalid = tally.invalid.group_by("locale").agg(pl.sum("n_invalid"))
    readable = tally.locales.select("locale", "n_rows", "n_abstained")
    locales = readable.join(invalid, "locale", "full", coalesce=True).fill_null(0)
    locales = locales.filter((pl.col("n_rows") > 0) | (pl.col("n_invalid") >= FEWEST_INVALID_ROWS_OF_A_LOCALE))
    return locales.sort("locale").with_columns(
        n_all=pl.col("n_rows") + pl.col("n_invalid"),
        n_unanswered=pl.col("n_abstained") + pl.col("n_invalid"),
    )


def _radius_failures(radii: pl.DataFrame, tally: Tally, most_m: float) -> list[str]:
    primary = radii.filter(pl.col("level_no") == 1)
    # A group that holds only abstentions has no radius to judge, unless its whole locale is like it.
    placed = primary.filter(pl.col("n_rows") > pl.col("n_abstained"))
    widest = placed.group_by("locale").agg(radius=pl.col("max_radius_m").fill_null(math.inf).max())
    widest = unanswered(tally).select("locale").join(widest, "locale", "left", maintain_order="left")
    over = widest.fill_null(math.inf).filter(pl.col("radius") > most_m)
    if over.is_empty():
        return []
    names = [f"{locale} ({distance_text(radius)})" for locale, radius in over.iter_rows()]
    level = level_text(primary["coverage"][0])
    return [f"The {level} radius is over {distance_text(most_m)} in {listed(names, MOST_NAMED)}."]


def _abstention_failures(tally: Tally, most: Fraction) -> list[str]:
    counts = tally.counts
    lines = unanswered(tally).select("locale", "n_unanswered", "n_invalid", "n_all").rows()
    everywhere = ("all rows together", counts["abstained"] + counts["invalid"], counts["invalid"], counts["rows"])
    over = [line for line in lines if line[1] > most * line[3]]
    if not over and everywhere[1] > most * everywhere[3]:
        over = [everywhere]
    if not over:
        return []
    return [f"Abstention is over {level_text(most)} in {listed((_rate_text(*line) for line in over), MOST_NAMED)}."]


def _rate_text(name: str, n_unanswered: int, n_invalid: int, n_all: int) -> str:
    rate = share_text(n_unanswered / n_all)
    return f"{name} ({rate}, counting {counted(n_invalid, 'invalid row')})" if n_invalid else f"{name} ({rate})"
