"""Whether one of two points is just the other with fewer digits."""

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.table.fields import RESOLVED, TRUE

# In degrees: two to five decimals, whole seconds, and tenths of a second.
STEPS = (1e-2, 1e-3, 1e-4, 1e-5, 1 / 3600, 1 / 36_000)
# As a share of a step, what floats may be off by.
SLACK = 0.01
ROWS_TRIED = 1000


def is_rounded_copy(rows: pl.DataFrame) -> bool:
    """Whether, in all the rows that have both points, one is the other rounded or cut to the same step."""
    pairs = rows.select(*TRUE, *RESOLVED).drop_nulls()
    if pairs.is_empty():
        return False
    pairs = pairs.gather_every(1 + len(pairs) // ROWS_TRIED)
    true = np.abs(pairs.select(TRUE).to_numpy())
    resolved = np.abs(pairs.select(RESOLVED).to_numpy())
    for step in STEPS:
        one, other = true / step, resolved / step
        if _is_rounding_of(one, other) or _is_rounding_of(other, one):
            return True
    return False


def _is_rounding_of(coarse: Floats, fine: Floats) -> bool:
    """Both are in steps, with a column for each axis."""
    is_whole = np.abs(coarse - coarse.round()) < SLACK
    lost = fine - coarse
    is_rounded = np.abs(lost) < 0.5 + SLACK
    is_cut = (lost > -SLACK) & (lost < 1)
    # Lost digits fill the step on both axes. A small real error from a round true point does not.
    fills_the_step = np.ptp(lost, axis=0) > 0.5
    return bool(is_whole.all() and fills_the_step.all() and (is_rounded.all() or is_cut.all()))
