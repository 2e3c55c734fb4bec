"""The limits that users set on radius and abstention."""

import math
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from geoconf.auditing.checks.lines import has_placed_rows, with_figure
from geoconf.calibration.radii import is_primary
from geoconf.calibration.tally import Tally
from geoconf.model.notice import Count, Listed, Locale, Notice, Words
from geoconf.options import Gates
from geoconf.units import distance_text, level_text, share_text

# More than other checks name: whoever set a gate must mend every locale that fails it.
MOST_NAMED = 300
# A broken line can hold any text where its locale should be. This many alike are a locale.
FEWEST_INVALID_ROWS_OF_A_LOCALE = 5


def gate_failures(radii: pl.DataFrame, tally: Tally, gates: Gates) -> list[Notice]:
    """Return a failure for each limit that is exceeded. Invalid rows count as abstentions."""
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


def _radius_failures(radii: pl.DataFrame, tally: Tally, most_m: float) -> list[Notice]:
    primary = radii.filter(is_primary)
    over = _widest_radii(primary, tally).filter(pl.col("radius") > most_m)
    if over.is_empty():
        return []
    names = [
        with_figure(locale, distance_text(radius), group)
        for locale, radius, group in over.iter_rows()
    ]
    level = level_text(primary["coverage"][0])
    return [
        Notice(
            "max-radius",
            "The {level} radius is over {limit} in {locales}.",
            level=Words(level),
            limit=Words(distance_text(most_m)),
            locales=Listed(names, MOST_NAMED),
        )
    ]


def _widest_radii(primary: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Each locale's largest `radius`, infinite where it has none, and its `group` if there are several."""
    # A group that holds only abstentions has no radius to judge, unless its whole locale is like it.
    placed = primary.filter(has_placed_rows)
    radius = pl.col("max_radius_m").fill_null(math.inf)
    group = pl.when(pl.len() > 1).then(pl.col("group_name").get(radius.arg_max()))
    widest = placed.group_by("locale").agg(radius=radius.max(), group=group)
    locales = unanswered(tally).select("locale")
    widest = locales.join(widest, "locale", "left", maintain_order="left")
    return widest.with_columns(pl.col("radius").fill_null(math.inf))


class _Abstention(NamedTuple):
    name: Locale | Words
    n_unanswered: int
    n_invalid: int
    n_all: int

    def notice(self) -> Notice:
        """Return the name with its rate, and say so if the rate counts invalid rows."""
        invalid = Notice("invalid", ", counting {rows}", rows=Count(self.n_invalid, "invalid row"))
        return Notice(
            "abstention",
            "{name} ({rate}{invalid})",
            name=self.name,
            rate=Words(share_text(self.n_unanswered / self.n_all)),
            invalid=invalid if self.n_invalid else Words(""),
        )

    def exceeds(self, most: Fraction) -> bool:
        """Return whether the share of unanswered rows is over `most`. A share exactly on the limit is not."""
        return self.n_unanswered > most * self.n_all


def _abstention_failures(tally: Tally, most: Fraction) -> list[Notice]:
    table = unanswered(tally).select("locale", "n_unanswered", "n_invalid", "n_all")
    locales = [_Abstention(Locale(name), *counts) for name, *counts in table.iter_rows()]
    over = [locale for locale in locales if locale.exceeds(most)]
    overall = _overall_abstention(tally.counts)
    if not over and overall.exceeds(most):
        over = [overall]
    if not over:
        return []
    return [
        Notice(
            "max-abstention",
            "Abstention is over {limit} in {locales}.",
            limit=Words(level_text(most)),
            locales=Listed((each.notice() for each in over), MOST_NAMED),
        )
    ]


def _overall_abstention(counts: dict[str, int]) -> _Abstention:
    return _Abstention(
        name=Words("all rows together"),
        n_unanswered=counts["abstained"] + counts["invalid"],
        n_invalid=counts["invalid"],
        n_all=counts["rows"],
    )
