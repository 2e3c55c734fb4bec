"""Synthetic rows for the tests."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyproj

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
GLOBE = pyproj.Geod(a=6_371_008.8, f=0)
MIDDLES = {"FR": (47.0, 2.0), "NA": (-22.5, 17.0), "US": (39.0, -98.0), "FJ": (-16.8, 179.6)}
ANSWER = ["place", "resolved_lat", "resolved_lon", "population"]
HOSTILE = [
    "{{7*7}}",
    "Apt {#3",
    "`${1+1}`",
    "</script><img src=x onerror=alert(1)>",
    "{% raw %}",
    "<!--<script>",
]


def with_errors(rows, metres, seed=0):
    """The rows with true points at these distances from their resolved points."""
    bearings = np.random.default_rng(seed).uniform(0, 360, len(rows))
    metres = np.broadcast_to(metres, len(rows)).astype(float)
    lon, lat, _ = GLOBE.fwd(
        rows.resolved_lon.to_numpy(), rows.resolved_lat.to_numpy(), bearings, metres
    )
    return rows.assign(true_lat=lat.round(7), true_lon=lon.round(7))


def sample(n=300, seed=0, locales=("FR", "NA", "US"), abstain=0.1, towns=30, growth=0.0):
    """Heavy-tailed errors that grow with population to the power `growth`."""
    rng, fixed = np.random.default_rng(seed), np.random.default_rng(99)
    homes = np.array(locales)[np.arange(towns) % len(locales)]
    lat, lon = (
        (np.array([MIDDLES[home] for home in homes]) + fixed.uniform(-0.6, 0.6, (towns, 2)))
        .round(4)
        .T
    )
    population = fixed.lognormal(8, 1.5, towns).astype(int) + 10
    town = rng.permutation(n) % towns
    rows = pd.DataFrame({
        "id": [f"{number:05}" for number in range(n)],
        "address": [f"{number} Rue de l'Église, Town {at}" for number, at in enumerate(town)],
        "locale": homes[town], "true_lat": 0.0, "true_lon": 0.0, "place": [f"Town {at}" for at in town],
        "resolved_lat": lat[town], "resolved_lon": (lon[town] + 180) % 360 - 180,
        "population": pd.array(population[town], "Int64"),
    }).round(4)  # fmt: skip
    rows = with_errors(
        rows, rng.lognormal(6.5, 0.7, n) * (population[town] / 3000) ** growth, seed + 1
    )
    rows.loc[rng.random(n) < abstain, ANSWER] = None
    return rows


def errors_of(rows):
    return GLOBE.inv(
        *(
            rows[name].to_numpy()
            for name in ("resolved_lon", "resolved_lat", "true_lon", "true_lat")
        )
    )[2]


def radii_of(result):
    return {
        (line.locale, line.group_name, line.coverage): line.radius_m
        for line in result.radii.itertuples()
    }
