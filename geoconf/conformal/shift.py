"""Whether unlabelled rows are spread like the labelled ones, and how much coverage a difference may cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from geoconf.arrays import Floats, Ints
from geoconf.conformal.intervals import Counts, excess_p_value

# A shortfall is plausible up to this many standard errors above its estimate: a one-sided 90% bound.
PLAUSIBLE = 1.28
# How alike two rows of one stratum are taken to be when the labels hold too few strata to tell.
MOST_CORRELATION = 0.5
# A handful of labels may hold no miss. The target counts as this many rows, so that their rate is not zero.
PRIOR_ROWS = 10


@dataclass(frozen=True)
class Strata:
    """One way to divide a locale's rows. Each array has an entry for each stratum."""

    labelled: Floats
    missed: Floats
    unlabelled: Floats

    @property
    def unseen_share(self) -> float:
        """The share of unlabelled rows in strata that hold no label."""
        return float(self.unlabelled[self.labelled == 0].sum() / self.unlabelled.sum())

    def merged(self, into: Ints) -> "Strata":
        """Coarser strata; `into` numbers the one that each joins."""
        sums = (
            np.bincount(into, counts).astype(float)
            for counts in (self.labelled, self.missed, self.unlabelled)
        )
        return Strata(*sums)

    def unseen_p_value(self) -> float:
        """The chance of so many rows in strata without a label, were the labels drawn at random.

        Labels that are alone in their stratum estimate how often a new row falls in an empty one (Good and Turing).
        """
        alone = np.count_nonzero(self.labelled == 1)
        unseen = self.unlabelled[self.labelled == 0].sum()
        counts = np.array([unseen, self.unlabelled.sum(), alone, self.labelled.sum()])
        # Halved counts allow for the estimate's variance, which is up to twice a binomial's.
        return float(_surplus_p_value(*counts / 2))

    def share_p_value(self, rows_per_draw: float) -> float:
        """A bound on the chance that any stratum's two shares differ so much, were the labels drawn at random.

        Rows that arrive together, as those of one town do, count as one draw.
        """
        labelled = self.labelled / rows_per_draw
        unlabelled = self.unlabelled / rows_per_draw
        too_few = _surplus_p_value(unlabelled, unlabelled.sum(), labelled, labelled.sum())
        too_many = _surplus_p_value(labelled, labelled.sum(), unlabelled, unlabelled.sum())
        p_values = np.concatenate([too_few, too_many])
        return float(p_values.min() * len(p_values))

    def plausible_shortfall(
        self, target_miss_rate: float, ordered: bool = False, of_kinds: bool = False
    ) -> float:
        """How much more often the unlabelled rows may miss than the labelled ones.

        Each stratum's miss rate is estimated from its labels, and weighted by its unlabelled rows. Strata without
        a label add the spread between strata as uncertainty. If `ordered`, those take after the nearest one that
        has labels. If the strata are `of_kinds`, not areas, a new one may differ however well the others agree.
        """
        seen = self.labelled > 0
        rates = _MissRates.of(self.labelled[seen], self.missed[seen], target_miss_rate)
        old_share = self.labelled[seen] / self.labelled.sum()
        new_share = self.unlabelled / self.unlabelled.sum()

        moved = new_share[seen] - old_share * new_share[seen].sum()
        estimate = moved @ rates.estimates
        variance = moved**2 @ rates.variances

        unseen = new_share[~seen]
        if ordered:
            unseen_rate = np.interp(np.flatnonzero(~seen), np.flatnonzero(seen), rates.estimates)
        else:
            unseen_rate = np.full(len(unseen), rates.usual)
            # The labelled strata are themselves a sample of all strata, and may have been kind ones.
            between = rates.correlation * _variance(rates.usual)
            variance += between * unseen.sum() ** 2 * (old_share @ old_share)
        correlation = MOST_CORRELATION if of_kinds else rates.correlation
        estimate += unseen @ (unseen_rate - rates.usual)
        variance += correlation * unseen**2 @ _variance(unseen_rate)
        return float(estimate + PLAUSIBLE * np.sqrt(variance))


@dataclass(frozen=True)
class _MissRates:
    """Each labelled stratum's miss rate, shrunk towards the usual one as far as its labels are few."""

    usual: float
    correlation: float
    estimates: Floats
    variances: Floats

    @classmethod
    def of(cls, size: Floats, missed: Floats, target: float) -> Self:
        usual = (missed.sum() + PRIOR_ROWS * target) / (size.sum() + PRIOR_ROWS)
        correlation = _correlation_bound(size, missed, usual)
        inflation = 1 + (size - 1) * correlation
        trust = size * correlation / inflation
        estimates = usual + trust * (missed / size - usual)
        variances = trust * _variance(estimates) / size
        return cls(usual, correlation, estimates, variances)


def _variance(rate: Floats | float) -> Floats:
    return np.asarray(rate * (1 - rate))


def _surplus_p_value(count: Counts, total: float, other: Counts, other_total: float) -> Floats:
    """A bound on Fisher's exact test that `count / total` is above `other / other_total`."""
    everyone = total + other_total
    together = count + other
    by_surplus = excess_p_value(count, total, together, everyone)
    # The same event, seen from the other side: the bound is tighter from whichever has fewer rows.
    by_deficit = excess_p_value(other_total - other, other_total, everyone - together, everyone)
    return np.minimum(by_surplus, by_deficit)


def _correlation_bound(size: Floats, missed: Floats, usual: float) -> float:
    """An upper 80% bound on how alike two rows of one stratum are in missing, from the spread between strata."""
    freedom = len(size) - 1
    if not freedom:
        return MOST_CORRELATION
    n_rows = size.sum()
    deviations = missed / size - missed.sum() / n_rows
    spread = size @ deviations**2 / _variance(usual)
    # Strata that agree better than chance allows are not thereby known to be the same.
    inflation = max(spread, freedom) / special.chdtri(freedom, 0.8)
    typical_size = (n_rows - size @ size / n_rows) / freedom
    correlation = (inflation - 1) / max(typical_size - 1, 0.1)
    return float(min(correlation, MOST_CORRELATION))
