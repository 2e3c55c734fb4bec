"""Whether unlabelled rows are spread like the labelled ones, and how much coverage a difference may cost."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from geoconf.arrays import Floats, Ints

# A shortfall is plausible up to this many standard errors above its estimate: a one-sided 90% bound.
PLAUSIBLE = 1.28
# How alike two rows of one stratum are taken to be when the labels hold too few strata to tell.
MOST_CORRELATION = 0.5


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
        sums = (np.bincount(into, counts).astype(float) for counts in (self.labelled, self.missed, self.unlabelled))
        return Strata(*sums)

    def unseen_p_value(self) -> float:
        """The chance of so many rows in strata without a label, were the labels drawn at random.

        Labels that are alone in their stratum estimate how often a new row falls in an empty one (Good and Turing).
        """
        alone = np.count_nonzero(self.labelled == 1)
        unseen = self.unlabelled[self.labelled == 0].sum()
        # Halved counts allow for the estimate's variance, which is up to twice a binomial's.
        return float(_surplus_p_value(unseen / 2, self.unlabelled.sum() / 2, alone / 2, self.labelled.sum() / 2))

    def share_p_value(self, rows_per_draw: float) -> float:
        """A bound on the chance that any stratum's two shares differ so much, were the labels drawn at random.

        Rows that arrive together, as those of one town do, count as one draw.
        """
        labelled = self.labelled / rows_per_draw
        unlabelled = self.unlabelled / rows_per_draw
        too_few = _surplus_p_value(unlabelled, unlabelled.sum(), labelled, labelled.sum())
        too_many = _surplus_p_value(labelled, labelled.sum(), unlabelled, unlabelled.sum())
        return float(min(too_few.min(), too_many.min()) * 2 * len(labelled))

    def plausible_shortfall(self, target_miss_rate: float, ordered: bool = False, of_kinds: bool = False) -> float:
        """How much more often the unlabelled rows may miss than the labelled ones.

        Each stratum's miss rate is estimated from its labels, shrunk towards the usual rate, and weighted by its
        unlabelled rows. Strata without a label add the spread between strata as uncertainty. If `ordered`, those
        take after the nearest one that has labels. If the strata are `of_kinds`, not areas, a new one may differ
        however well the others agree.
        """
        seen = self.labelled > 0
        size, missed = self.labelled[seen], self.missed[seen]
        # A handful of labels may hold no miss, and yet say nothing for a rate below the target.
        usual = (missed.sum() + 10 * target_miss_rate) / (size.sum() + 10)
        correlation = _correlation_bound(size, missed, usual)
        trust = size * correlation / (1 + (size - 1) * correlation)
        rate = trust * missed / size + (1 - trust) * usual
        rate_variance = (1 - trust) * correlation * rate * (1 - rate)

        old_share = size / size.sum()
        new_share = self.unlabelled / self.unlabelled.sum()
        moved = new_share[seen] - old_share * new_share[seen].sum()
        unseen = new_share[~seen]
        unseen_rate = np.full(len(unseen), usual)
        if ordered:
            unseen_rate = np.interp(np.flatnonzero(~seen), np.flatnonzero(seen), rate)

        estimate = moved @ rate + unseen @ (unseen_rate - usual)
        variance = moved**2 @ rate_variance
        unseen_correlation = MOST_CORRELATION if of_kinds else correlation
        variance += unseen_correlation * unseen**2 @ (unseen_rate * (1 - unseen_rate))
        if not ordered:
            # The labelled strata are themselves a sample of all strata, and may have been kind ones.
            variance += correlation * usual * (1 - usual) * unseen.sum() ** 2 * (old_share @ old_share)
        return float(estimate + PLAUSIBLE * np.sqrt(variance))


def _surplus_p_value(count: Floats | float, total: float, other: Floats | float, other_total: float) -> Floats:
    """A bound on Fisher's exact test that `count / total` is above `other / other_total`. Counts may be fractions."""
    everyone = total + other_total
    together = count + other
    expected = together * total / everyone
    # Drawing with replacement has the heavier tail, whichever margin is taken as the draws.
    by_stratum = special.betainc(count, other + 1, total / everyone)
    by_sample = special.betainc(count, total - count + 1, together / everyone)
    by_rest = special.betainc(other_total - other, other + 1, 1 - together / everyone)
    return np.where(count > expected, np.fmin(np.fmin(by_stratum, by_sample), by_rest), 1.0)


def _correlation_bound(size: Floats, missed: Floats, usual: float) -> float:
    """An upper bound on how alike two rows of one stratum are in missing, from the spread between strata."""
    freedom = len(size) - 1
    if not freedom:
        return MOST_CORRELATION
    spread = (size * (missed / size - missed.sum() / size.sum()) ** 2).sum() / (usual * (1 - usual))
    typical_size = (size.sum() - size @ size / size.sum()) / freedom
    # Strata that agree better than chance allows are not thereby known to be the same.
    inflation = max(spread, freedom) / special.chdtri(freedom, 0.8)
    return float(min((inflation - 1) / max(typical_size - 1, 0.1), MOST_CORRELATION))
