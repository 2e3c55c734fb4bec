"""The centre of some vectors in a plane, and whether they favour a direction. Each is a row of two."""

import numpy as np

from geoconf.arrays import Floats

MOST_STEPS = 200
# Vectors nearer than this are the same. In metres, it is a millimetre.
TOLERANCE = 1e-3


def lengths(vectors: Floats) -> Floats:
    """Return each vector's length."""
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def rayleigh_p_value(vectors: Floats) -> float:
    """Rayleigh's test that the directions are uniform (Mardia and Jupp, 2000). Zero vectors have none.

    It uses the large-sample tail, which errs on the safe side for small p-values.
    """
    size = lengths(vectors)
    directions = vectors[size > 0] / size[size > 0, None]
    return float(np.exp(-np.sum(directions.sum(axis=0) ** 2) / max(1, len(directions))))


def spatial_median(vectors: Floats) -> Floats:
    """Return the point with the least total distance to the vectors, by Weiszfeld's iteration (1937)."""
    centre = np.median(vectors, axis=0)
    for _ in range(MOST_STEPS):
        pull = 1 / np.maximum(lengths(vectors - centre), TOLERANCE)
        previous, centre = centre, pull @ vectors / pull.sum()
        if lengths(centre - previous) < TOLERANCE / 10:
            break
    return np.asarray(centre)
