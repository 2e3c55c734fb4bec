"""Synthetic output of two geocoders for the same rows."""

import numpy as np
from samples import sample


def two_opinions():
    """The second is near the truth, and abstains on every tenth row. The last 200 rows have no true point."""
    rows = sample(1000, locales=["FR"], abstain=0)
    noise = np.random.default_rng(3).normal(0, 0.0003, (2, len(rows)))
    second = rows[["id"]].assign(
        resolved_lat=rows.true_lat + noise[0], resolved_lon=rows.true_lon + noise[1]
    )
    second.loc[5::10, ["resolved_lat", "resolved_lon"]] = None
    rows.loc[800:, ["true_lat", "true_lon"]] = None
    return rows, second
