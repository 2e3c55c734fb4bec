"""Each locale's unlabelled rows, held against its labelled ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.calibration.likeness import areas
from geoconf.calibration.likeness.predictors import BLANK_STRATUM
from geoconf.calibration.likeness.profile import AREA, STRATUM_KEY, Profile
from geoconf.conformal.shift import Strata

# The chance that labels drawn at random are found to differ, over all locales and facets together.
FALSE_ALARM = 0.005
FALSE_ALARM_IN_A_POOL = 0.002
POOL_MIX = "the mix of locales in its pool"
# A guarantee is withdrawn once coverage is plausibly this far short of it.
HARMFUL_SHORTFALL = 0.03
# The shares of the labelled rows at which a numeric column is cut. Errors change most at its ends.
BAND_CUTS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Difference:
    """A way in which a locale's labelled rows are surely not a random sample of the others."""

    locale: str
    # None if they differ in where they lie.
    column: str | None
    # How far below its level the coverage of the unlabelled rows may be.
    shortfall: float
    # The share of unlabelled rows in areas, or with values, that no labelled row has.
    unseen_share: float
    n_unlabelled: int

    @property
    def is_harmful(self) -> bool:
        return self.shortfall > HARMFUL_SHORTFALL


def find_differences(profile: Profile, unlabelled: pl.DataFrame, level: float) -> list[Difference]:
    """The differences, costliest first. `unlabelled` is from `Profile.count_unlabelled`."""
    new = unlabelled.group_by(STRATUM_KEY).agg(n_unlabelled=pl.sum("n_rows"))
    both = profile.counts.join(new, STRATUM_KEY, "full", coalesce=True).fill_null(0)
    on_both_sides = (pl.col("n_rows", "n_unlabelled").sum() > 0).over("locale", "facet")
    both = both.filter(pl.all_horizontal(on_both_sides)).sort(STRATUM_KEY)
    locales = both.partition_by("locale", as_dict=True)
    n_tests = len(locales) * (2 * areas.GRIDS + 2 * len(profile.predictors))
    found: list[Difference] = []
    for (locale,), counts in locales.items():
        found += _Locale(str(locale), counts, level, FALSE_ALARM / n_tests).differences(profile)
    return sorted(found, key=lambda difference: -difference.shortfall)


def pool_differences(profile: Profile, unlabelled: pl.DataFrame, level: float, pooled: list[str]) -> list[Difference]:
    """For locales that share a radius: one difference each, if the unlabelled rows come in another mix of them."""
    in_pool = (pl.col("facet") == AREA) & pl.col("locale").is_in(pooled)
    old = profile.counts.filter(in_pool).group_by("locale").agg(pl.sum("n_rows", "n_missed"))
    new = unlabelled.filter(in_pool).group_by("locale").agg(n_unlabelled=pl.sum("n_rows"))
    if old.is_empty() or new.is_empty():
        return []
    counts = old.join(new, "locale", "full", coalesce=True).fill_null(0).sort("locale")
    strata = _strata_of(counts)
    if strata.share_p_value(rows_per_draw=1) >= FALSE_ALARM_IN_A_POOL:
        return []
    shortfall = strata.plausible_shortfall(1 - level, of_kinds=True)
    return [Difference(locale, POOL_MIX, shortfall, 0, n_rows) for locale, n_rows in new.sort("locale").iter_rows()]


def lacking_columns(profile: Profile, unlabelled: pl.DataFrame) -> list[str]:
    """The predictors that no unlabelled row has a value for, so that nothing could be compared."""
    if unlabelled.is_empty():
        return []
    is_filled = pl.col("stratum") != BLANK_STRATUM
    new = set(unlabelled.filter(is_filled)["facet"])
    old = set(profile.counts.filter(is_filled)["facet"])
    return [each.column for facet, each in enumerate(profile.predictors) if facet in old - new and not each.sets_radius]


def _strata_of(counts: pl.DataFrame) -> Strata:
    labelled, missed, unlabelled = counts.select("n_rows", "n_missed", "n_unlabelled").cast(pl.Float64)
    return Strata(labelled.to_numpy(), missed.to_numpy(), unlabelled.to_numpy())


@dataclass(frozen=True)
class _Locale:
    name: str
    counts: pl.DataFrame
    level: float
    # The p-value that a difference has to beat.
    bar: float

    def differences(self, profile: Profile) -> Iterator[Difference]:
        cells, by_area = self._strata(AREA)
        rows_per_draw = 1.0
        if by_area.unseen_p_value() < self.bar:
            # Whole towns are new, so other shares vary by chance as much as a sample of towns does.
            town_size = by_area.labelled @ by_area.labelled / by_area.labelled.sum()
            rows_per_draw += by_area.unseen_share * (town_size - 1)
            yield self._difference(None, by_area)
        for _ in range(profile.grids[self.name], areas.GRIDS):
            if self._differs(by_area, rows_per_draw):
                yield self._difference(None, by_area)
            cells, into = np.unique(areas.coarser(cells), return_inverse=True)
            by_area = by_area.merged(into)
        for facet, predictor in enumerate(profile.predictors):
            values, strata = self._strata(facet)
            if not predictor.sets_radius and not strata.unlabelled[values != BLANK_STRATUM].any():
                continue
            ordered = predictor.edges is not None
            if ordered:
                strata = _in_bands(values, strata)
            if self._differs(strata, rows_per_draw):
                yield self._difference(predictor.column, strata, ordered)

    def _differs(self, strata: Strata, rows_per_draw: float) -> bool:
        return strata.share_p_value(rows_per_draw) < self.bar

    def _strata(self, facet: int) -> tuple[Ints, Strata]:
        own = self.counts.filter(pl.col("facet") == facet)
        return own["stratum"].to_numpy(), _strata_of(own)

    def _difference(self, column: str | None, strata: Strata, ordered: bool = False) -> Difference:
        shortfall = strata.plausible_shortfall(1 - self.level, ordered, of_kinds=column is not None)
        return Difference(self.name, column, shortfall, strata.unseen_share, int(strata.unlabelled.sum()))


def _in_bands(bins: Ints, strata: Strata) -> Strata:
    """Fine bins joined into bands of the labelled rows. Blanks, and values beyond every label, stay apart."""
    is_blank = bins == BLANK_STRATUM
    labelled = np.where(is_blank, 0, strata.labelled)
    reached = np.cumsum(labelled)
    midway = (reached - labelled / 2) / max(reached[-1], 1)
    band = np.searchsorted(BAND_CUTS, midway)
    band[reached == 0] = -1
    band[reached - labelled == reached[-1]] = len(BAND_CUTS) + 1
    band[is_blank] = -2
    return strata.merged(np.unique(band, return_inverse=True)[1])
