"""Each locale's unlabelled rows, held against its labelled ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.calibration.likeness import areas
from geoconf.calibration.likeness.predictors import BLANK_STRATUM, Predictor
from geoconf.calibration.likeness.profile import AREA, STRATUM_KEY, Profile
from geoconf.conformal.shift import Strata
from geoconf.table.fields import GROUP_KEY

# The chance that labels drawn at random are found to differ, over all locales and facets together.
FALSE_ALARM = 0.005
FALSE_ALARM_IN_A_POOL = 0.002
POOL_MIX = "the mix of locales in its pool"
# A guarantee is withdrawn once coverage is plausibly this far short of it.
HARMFUL_SHORTFALL = 0.03
# The shares of the labelled rows at which a numeric column is cut. Errors change most at its ends.
BAND_CUTS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95)
BLANK_BAND = -2
BAND_BELOW_ALL = -1
BAND_ABOVE_ALL = len(BAND_CUTS) + 1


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
        """Whether it costs the locale its guarantee."""
        return self.shortfall > HARMFUL_SHORTFALL


def find_differences(
    profile: Profile, unlabelled: pl.DataFrame, groups: pl.DataFrame, level: float
) -> list[Difference]:
    """The differences, costliest first. `unlabelled` is from `Profile.count_unlabelled`, `groups` from `Fitted`."""
    weighted = _in_the_labelled_mix(unlabelled, groups)
    new = weighted.group_by(STRATUM_KEY).agg(
        n_unlabelled=pl.sum("n_weighted"), n_unweighted=pl.sum("n_rows")
    )
    both = _side_by_side(profile.counts, new, STRATUM_KEY)
    totals = pl.col("n_rows", "n_unlabelled").sum()
    on_both_sides = pl.all_horizontal(totals.gt(0).over("locale", "facet"))
    locales = both.filter(on_both_sides).partition_by("locale", as_dict=True)
    tests_per_locale = 2 * (areas.GRIDS + len(profile.predictors))
    n_tests = len(locales) * tests_per_locale
    found: list[Difference] = []
    for (locale,), counts in locales.items():
        tested = _Locale(str(locale), counts, level, FALSE_ALARM / n_tests)
        found += tested.differences(profile)
    return sorted(found, key=lambda difference: -difference.shortfall)


def pool_differences(
    profile: Profile, unlabelled: pl.DataFrame, level: float, pooled: list[str]
) -> list[Difference]:
    """For locales that share a radius: one difference each, if the unlabelled rows come in another mix of them."""
    in_pool = (pl.col("facet") == AREA) & pl.col("locale").is_in(pooled)
    old = profile.counts.filter(in_pool).group_by("locale").agg(pl.sum("n_rows", "n_missed"))
    new = unlabelled.filter(in_pool).group_by("locale").agg(n_unlabelled=pl.sum("n_rows"))
    if old.is_empty() or new.is_empty():
        return []
    strata = _strata_of(_side_by_side(old, new, ["locale"]))
    if strata.share_p_value(rows_per_draw=1) >= FALSE_ALARM_IN_A_POOL:
        return []
    shortfall = strata.plausible_shortfall(1 - level, of_kinds=True)
    members = new.sort("locale").iter_rows()
    return [Difference(locale, POOL_MIX, shortfall, 0, n_rows) for locale, n_rows in members]


def lacking_columns(profile: Profile, unlabelled: pl.DataFrame) -> list[str]:
    """The predictors that no unlabelled row has a value for, so that nothing could be compared."""
    if unlabelled.is_empty():
        return []
    is_filled = pl.col("stratum") != BLANK_STRATUM
    new = set(unlabelled.filter(is_filled)["facet"])
    old = set(profile.counts.filter(is_filled)["facet"])
    lacking = [profile.predictors[facet] for facet in sorted(old - new - {AREA})]
    return [predictor.column for predictor in lacking if not predictor.sets_radius]


def _in_the_labelled_mix(unlabelled: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """Adds `n_weighted`. Each group has its own radius, so groups may be labelled at different rates.

    A locale's weights sum to its effective number of rows (Kish), and are 1 where it has one group.
    """
    labelled = groups.select(*GROUP_KEY, n_labelled=pl.col("n_calibration") + pl.col("n_test"))
    sizes = unlabelled.filter(facet=AREA).group_by(GROUP_KEY).agg(pl.sum("n_rows"))
    sizes = sizes.join(labelled, GROUP_KEY, "left")
    # A pooled locale's labels may all lie in other locales.
    n_labelled = pl.col("n_labelled").fill_null(1).clip(1)
    rate = n_labelled / pl.col("n_rows")
    scale = n_labelled.sum() / (n_labelled * rate).sum()
    weight = (rate * scale.over("locale")).round(9)
    weighted = unlabelled.join(sizes.select(*GROUP_KEY, weight=weight), GROUP_KEY)
    return weighted.with_columns(n_weighted=pl.col("n_rows") * pl.col("weight"))


def _side_by_side(labelled: pl.DataFrame, unlabelled: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Both sides' counts for every stratum that either has."""
    both = labelled.join(unlabelled, key, "full", coalesce=True)
    return both.fill_null(0).sort(key)


def _strata_of(counts: pl.DataFrame) -> Strata:
    labelled, missed, unlabelled = counts.select("n_rows", "n_missed", "n_unlabelled").cast(
        pl.Float64
    )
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
            rows_per_draw = _rows_per_new_town(by_area)
            yield self._difference(None, by_area)
        for _ in range(profile.grids[self.name], areas.GRIDS):
            if self._differs(by_area, rows_per_draw):
                yield self._difference(None, by_area)
            cells, into = np.unique(areas.coarser(cells), return_inverse=True)
            by_area = by_area.merged(into)
        for facet, predictor in enumerate(profile.predictors):
            yield from self._in_column(facet, predictor, rows_per_draw)

    def _in_column(
        self, facet: int, predictor: Predictor, rows_per_draw: float
    ) -> Iterator[Difference]:
        values, strata = self._strata(facet)
        is_filled = values != BLANK_STRATUM
        # Unless the unlabelled rows have the column or need it, it is the labellers' own and says nothing of them.
        if not predictor.sets_radius and not strata.unlabelled[is_filled].any():
            return
        is_ordered = predictor.edges is not None
        if is_ordered:
            strata = _in_bands(values, strata)
        if self._differs(strata, rows_per_draw):
            yield self._difference(predictor.column, strata, is_ordered)

    def _differs(self, strata: Strata, rows_per_draw: float) -> bool:
        return strata.share_p_value(rows_per_draw) < self.bar

    def _strata(self, facet: int) -> tuple[Ints, Strata]:
        own = self.counts.filter(pl.col("facet") == facet)
        return own["stratum"].to_numpy(), _strata_of(own)

    def _difference(self, column: str | None, strata: Strata, ordered: bool = False) -> Difference:
        shortfall = strata.plausible_shortfall(1 - self.level, ordered, of_kinds=column is not None)
        n_unlabelled = int(self.counts.filter(facet=AREA)["n_unweighted"].sum())
        return Difference(self.name, column, shortfall, strata.unseen_share, n_unlabelled)


def _rows_per_new_town(by_area: Strata) -> float:
    """Where whole towns are new, other shares vary by chance as much as a sample of towns does."""
    sizes = by_area.labelled
    town_size = sizes @ sizes / sizes.sum()
    return float(1 + by_area.unseen_share * (town_size - 1))


def _in_bands(bins: Ints, strata: Strata) -> Strata:
    """Fine bins joined into bands of the labelled rows. Blanks, and values beyond every label, stay apart."""
    is_blank = bins == BLANK_STRATUM
    labelled = np.where(is_blank, 0, strata.labelled)
    reached = np.cumsum(labelled)
    before = reached - labelled
    total = reached[-1]
    midway = (reached - labelled / 2) / max(total, 1)
    band = np.searchsorted(BAND_CUTS, midway)
    band[reached == 0] = BAND_BELOW_ALL
    band[before == total] = BAND_ABOVE_ALL
    band[is_blank] = BLANK_BAND
    _, into = np.unique(band, return_inverse=True)
    return strata.merged(into)
