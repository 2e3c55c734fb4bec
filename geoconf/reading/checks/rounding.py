"""Whether one of two points is just the other with fewer digits."""

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.model.fields import RESOLVED, TRUE

# In degrees: two to five decimals, whole seconds, and tenths of a second.
STEPS = (1e-2, 1e-3, 1e-4, 1e-5, 1 / 3600, 1 / 36_000)
# As a share of a step, what floats may be off by.
SLACK = 0.01
ROWS_TRIED = 1000


def share_of_rounded_copies(rows: pl.DataFrame) -> float:
    """Of the rows that have both points, those where one is the other rounded or cut to the same step."""
    pairs = rows.select(*TRUE, *RESOLVED).drop_nulls()
    if pairs.is_empty():
        return 0
    pairs = pairs.gather_every(1 + len(pairs) // ROWS_TRIED)
    true = np.abs(pairs.select(TRUE).to_numpy())
    resolved = np.abs(pairs.select(RESOLVED).to_numpy())
    shares = []
    for step in STEPS:
        one, other = true / step, resolved / step
        shares += [_share_rounded(one, other), _share_rounded(other, one)]
    return max(shares)


def _share_rounded(coarse: Floats, fine: Floats) -> float:
    """Both are in steps, with a column for each axis."""
    is_whole = np.abs(coarse - coarse.round()) < SLACK
    lost = fine - coarse
    is_rounded = np.abs(lost) < 0.5 + SLACK
    is_cut = (lost > -SLACK) & (lost < 1)
    rounded = lost[np.all(is_whole & is_rounded, axis=1)]
    cut = lost[np.all(is_whole & is_cut, axis=1)]
    copies = max(rounded, cut, key=len)
    if not len(copies):
        return 0
    # Lost digits fill the step on both axes. A small real error from a round true point does not.
    fills_the_step = np.ptp(copies, axis=0) > 0.5
    return len(copies) / len(lost) if fills_the_step.all() else 0
