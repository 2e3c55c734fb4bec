"""Whether a feature of rows tells their error, where rows of one town are not independent."""

import numpy as np

from geoconf.arrays import Floats, Ints


def association(feature: Floats, error_rank: Floats, town: Ints) -> float:
    """The larger of two z-scores, without sign: across towns, each counting once, and among rows of one town.

    Towns are numbered from zero without gaps.
    """
    feature_across, feature_within = _deviations(feature, town)
    error_across, error_within = _deviations(error_rank, town)
    across = _z_score(feature_across * error_across)
    within = _z_score(feature_within * error_within)
    return max(across, within)


def _deviations(values: Floats, town: Ints) -> tuple[Floats, Floats]:
    """How far each town's mean lies from the average town's, and each row from its own town's mean."""
    means = np.bincount(town, values) / np.bincount(town)
    return means - means.mean(), values - means[town]


def _z_score(terms: Floats) -> float:
    length = float(np.linalg.norm(terms))
    if length < 1e-9:
        return 0.0
    return abs(float(terms.sum())) / length
