"""Whether a feature of rows tells their error, where rows of one town are not independent."""

import numpy as np

from geoconf.arrays import Floats, Ints


def association(feature: Floats, error_rank: Floats, town: Ints) -> float:
    """The larger of two z-scores, without sign: across towns, each counting once, and among rows of one town.

    `error_rank` is centred on zero, and towns are numbered from zero without gaps.
    """
    size = np.bincount(town)

    def town_means(values: Floats) -> Floats:
        return np.bincount(town, values) / size

    feature_mean, error_mean = town_means(feature), town_means(error_rank)
    across = (feature_mean - feature_mean.mean()) * (error_mean - error_mean.mean())
    within = (feature - feature_mean[town]) * (error_rank - error_mean[town])
    return max(_z_score(across), _z_score(within))


def _z_score(terms: Floats) -> float:
    length = float(np.sqrt(terms @ terms))
    return abs(float(terms.sum())) / length if length > 1e-9 else 0.0
