"""Counting the sites behind a name, which decides whether shared files may show it."""

import numpy as np
import polars as pl
import pytest

from geoconf.model.fields import TRUE
from geoconf.model.observations import n_sites


@pytest.mark.parametrize("n_fixes", [40, 5_000])
@pytest.mark.parametrize(("n_homes", "expected"), [(1, 1), (4, 4), (8, 7)])
def test_homes_count_once_each_alone_or_in_a_group(n_homes, expected, n_fixes):
    # No two homes share a latitude or a longitude, so axes that come apart invent sites.
    homes = np.repeat(np.arange(n_homes) / 10, n_fixes)
    noise = np.random.default_rng(0).uniform(-1e-4, 1e-4, (2, len(homes)))
    fixes = pl.DataFrame({TRUE.lat: 48.001 + homes + noise[0], TRUE.lon: 2.001 + homes + noise[1]})
    count = n_sites([TRUE]).alias("n")

    assert fixes.select(count).item() == expected
    assert fixes.group_by(pl.lit("all")).agg(count)["n"].item() == expected
