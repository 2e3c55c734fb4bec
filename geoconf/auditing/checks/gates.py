"""The limits that users set on radius and abstention."""

import math
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from geoconf.auditing.checks.lines import has_placed_rows, is_primary
from geoconf.calibration.tally import Tally
from geoconf.errors import listed
from geoconf.options import Gates
from geoconf.units import counted, distance_text, level_text, share_text

# More than other checks name: whoever set a gate must mend every locale that fails it.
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
    has_readable_rows = pl.col("n_rows") > 0
    is_repeated = pl.col("n_invalid") >= FEWEST_INVALID_ROWS_OF_A_LOCALE
    locales = locales.filter(has_readable_rows | is_repeated)
    return locales.sort("locale").with_columns(
        n_all=pl.col("n_rows") + pl.col("n_invalid"),
        n_unanswered=pl.col("n_abstained") + pl.col("n_invalid"),
    )


def _radius_failures(radii: pl.DataFrame, tally: Tally, most_m: float) -> list[str]:
    primary = radii.filter(is_primary)
    over = _widest_radii(primary, tally).filter(pl.col("radius") > most_m)
    if over.is_empty():
        return []
    names = [f"{locale} ({distance_text(radius)})" for locale, radius in over.iter_rows()]
    level = level_text(primary["coverage"][0])
    return [f"The {level} radius is over {distance_text(most_m)} in {listed(names, MOST_NAMED)}."]


def _widest_radii(primary: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Each locale's largest `radius`, which is infinite where it has none."""
    # A group that holds only abstentions has no radius to judge, unless its whole locale is like it.
    placed = primary.filter(has_placed_rows)
    radius = pl.col("max_radius_m").fill_null(math.inf)
    widest = placed.group_by("locale").agg(radius=radius.max())
    locales = unanswered(tally).select("locale")
    widest = locales.join(widest, "locale", "left", maintain_order="left")
    return widest.fill_null(math.inf)


class _Abstention(NamedTuple):
    name: str
    n_unanswered: int
    n_invalid: int
    n_all: int

    def __str__(self) -> str:
        rate = share_text(self.n_unanswered / self.n_all)
        if self.n_invalid:
            rate += f", counting {counted(self.n_invalid, 'invalid row')}"
        return f"{self.name} ({rate})"

    def exceeds(self, most: Fraction) -> bool:
        """Exactly, so that a rate on the limit passes."""
        return self.n_unanswered > most * self.n_all


def _abstention_failures(tally: Tally, most: Fraction) -> list[str]:
    table = unanswered(tally).select("locale", "n_unanswered", "n_invalid", "n_all")
    locales = map(_Abstention._make, table.iter_rows())
    over = [locale for locale in locales if locale.exceeds(most)]
    overall = _overall_abstention(tally.counts)
    if not over and overall.exceeds(most):
        over = [overall]
    if not over:
        return []
    return [f"Abstention is over {level_text(most)} in {listed(over, MOST_NAMED)}."]


def _overall_abstention(counts: dict[str, int]) -> _Abstention:
    return _Abstention(
        name="all rows together",
        n_unanswered=counts["abstained"] + counts["invalid"],
        n_invalid=counts["invalid"],
        n_all=counts["rows"],
    )
