"""Covariate shift by post-stratification: are labels spread like the rows, and what may a difference cost?

Post-stratification (Holt and Smith, 1979) estimates a rate in a population by weighting each
stratum's rate in the sample by the stratum's share of the population. Here the sample is the
labelled rows, the population is the unlabelled ones, and the rate is that of misses.
"""

from dataclasses import dataclass

import numpy as np

from geoconf.arrays import Floats, Ints
from geoconf.stats.intervals import exact_excess_p_value, excess_p_value

# Standard errors above the estimate, for a one-sided 90% bound.
Z_90 = 1.28
# How alike two rows of one stratum are taken to be in missing, where no label can tell.
CORRELATION = 0.5
# A handful of labels may hold no miss, so the target counts as this many more.
PRIOR_LABELS = 10


@dataclass(frozen=True)
class Strata:
    """Counts of rows in each stratum. A label that weighs less than others counts as a fraction."""

    labelled: Floats
    missed: Floats
    unlabelled: Floats

    @property
    def unseen_share(self) -> float:
        """The share of unlabelled rows in strata that hold no label."""
        return _share_outside(self.unlabelled, self.labelled)

    def merged(self, keys: Ints) -> "Strata":
        """Coarser strata, one for each distinct key, in the keys' order."""
        _, into = np.unique(keys, return_inverse=True)
        counts = (self.labelled, self.missed, self.unlabelled)
        return Strata(*(np.bincount(into, each).astype(float) for each in counts))

    def unseen_p_value(self) -> float:
        """Test that the labels are narrower than the rows: too many rows lie where no label does.

        In a random sample, the share of labels that are alone in their stratum estimates the share
        of rows in strata without one (Good, 1953). Fisher's test compares the two shares. The rows
        count as their effective number of strata (Kish), so a batch from one town is one draw.
        The labels count half, as the estimate has up to twice a binomial's variance. That is a
        heuristic, which tests/stats/test_shift.py simulates.
        """
        row_share = self.unlabelled / self.unlabelled.sum()
        draws = round(1 / (row_share @ row_share))
        unseen = round(draws * self.unseen_share)
        labels = round(self.labelled.sum() / 2)
        alone = round(labels * _share_alone(self.labelled))
        p_values = exact_excess_p_value(
            np.array([unseen]), np.array([draws]), unseen + alone, draws + labels
        )
        return float(p_values[0])

    def share_not_reached(self) -> float:
        """How much narrower the rows are than the labels.

        It is the share of labels in strata without an unlabelled row, less the share that so few
        rows would leave out by chance (Good, 1953).
        """
        return _share_outside(self.labelled, self.unlabelled) - _share_alone(self.unlabelled)

    def share_p_value(self) -> float:
        """Test that labels and rows have the same share of every stratum.

        A bound on Fisher's exact test, in each stratum and direction, with Bonferroni's correction.
        """
        together = self.labelled + self.unlabelled
        p_values = [
            excess_p_value(side, side.sum(), together, together.sum())
            for side in (self.labelled, self.unlabelled)
        ]
        return float(np.min(p_values) * np.size(p_values))

    def shortfall_bound(self, target_miss_rate: float) -> float:
        """About a one-sided 90% bound on how much more often unlabelled rows miss than labelled ones.

        Each stratum gets one more label, which misses at the usual rate, so that an empty one has
        a rate too. For the rows in empty strata, the labelled strata are only a sample of clusters,
        with the intraclass `CORRELATION`. tests/stats/test_shift.py simulates the bound.
        """
        size = self.labelled + 1
        usual = (self.missed.sum() + PRIOR_LABELS * target_miss_rate) / (
            self.labelled.sum() + PRIOR_LABELS
        )
        rate = (self.missed + usual) / size
        label_share = self.labelled / self.labelled.sum()
        row_share = self.unlabelled / self.unlabelled.sum()
        moved = row_share - label_share
        within_strata = moved**2 @ (rate * (1 - rate) * np.minimum(1 / size, CORRELATION))
        of_clusters = usual * (1 - usual) * (label_share @ label_share)
        variance = within_strata + self.unseen_share**2 * CORRELATION * of_clusters
        return float(moved @ rate + Z_90 * np.sqrt(variance))


def _share_outside(counts: Floats, others: Floats) -> float:
    return float(counts[others == 0].sum() / counts.sum())


def _share_alone(counts: Floats) -> float:
    return float(counts[counts <= 1].sum() / counts.sum())
