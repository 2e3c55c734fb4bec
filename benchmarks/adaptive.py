"""Adaptive radii beside one radius per locale, crepes and MAPIE, at 90% and on the same test rows.

The input needs both points, `locale`, `population` and `candidates`.

usage: python benchmarks/adaptive.py [ROWS.csv]
"""

import logging
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from crepes import ConformalRegressor
from crepes.extras import DifficultyEstimator
from lightgbm import LGBMRegressor
from mapie.regression import ConformalizedQuantileRegressor

import geoconf

SEEDS = range(20)
FEWEST_PLACED = 600


def features(placed):
    numbers = np.log1p(placed[["population", "candidates"]].astype(float))
    return np.column_stack([numbers, pd.get_dummies(placed.locale)]).astype(float)


def with_crepes(placed, inputs, training, wanted):
    """Its normalized regressor, with difficulty from the training rows' nearest neighbours."""
    errors, radii = placed.error_m.to_numpy(), np.full(len(placed), np.nan)
    difficulty = (
        DifficultyEstimator().fit(inputs[training], residuals=errors[training]).apply(inputs)
    )
    for own, calibrating in wanted:
        regressor = ConformalRegressor().fit(errors[calibrating], sigmas=difficulty[calibrating])
        radii[own] = regressor.predict_int(
            np.zeros(own.sum()), sigmas=difficulty[own], confidence=0.9
        )[:, 1]
    return radii


def with_mapie(placed, inputs, training, wanted):
    """The upper end of its two-sided 80% CQR interval for the log error, with each tail corrected by itself."""
    target, radii = np.log1p(placed.error_m.to_numpy()), np.full(len(placed), np.nan)
    models = [
        LGBMRegressor(objective="quantile", alpha=alpha, verbose=-1).fit(
            inputs[training], target[training]
        )
        for alpha in (0.1, 0.9, 0.5)
    ]
    for own, calibrating in wanted:
        regressor = ConformalizedQuantileRegressor(models, confidence_level=0.8, prefit=True)
        regressor.conformalize(inputs[calibrating], target[calibrating])
        radii[own] = np.expm1(
            regressor.predict_interval(inputs[own], symmetric_correction=False)[1][:, 1, 0]
        )
    return radii


def measures(rows, seed):
    flat = geoconf.audit(rows, coverage=0.9, seed=seed).placed.radius_m.to_numpy()
    placed = geoconf.audit(rows, coverage=0.9, seed=seed, adaptive="population,candidates").placed
    training, calibrating, tested = (
        placed.split.eq(part).to_numpy() for part in ("training", "calibration", "test")
    )
    large = [
        placed.locale.eq(name).to_numpy()
        for name, n in placed.locale.value_counts().items()
        if n >= FEWEST_PLACED
    ]
    shared = placed, features(placed), training, [(own, own & calibrating) for own in large]
    methods = {
        "one radius per locale": flat,
        "geoconf `--adaptive`": placed.radius_m.to_numpy(),
        "crepes, normalized": with_crepes(*shared),
        "MAPIE, CQR": with_mapie(*shared),
    }
    for name, radii in methods.items():
        for own in large:
            test = np.flatnonzero(own & tested)
            test = test[np.argsort(placed.population.astype(float).to_numpy()[test], kind="stable")]
            covered, area = (
                placed.error_m.to_numpy()[test] <= radii[test],
                (radii[test] / flat[test]) ** 2,
            )
            worst = min(quarter.mean() for quarter in np.array_split(covered, 4))
            yield name, covered.mean(), np.log(np.median(area)), np.log(area.mean()), worst


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    data = geoconf.read(
        sys.argv[1] if sys.argv[1:] else Path(__file__).parent.parent / "examples" / "airports.csv"
    )
    means = (
        pd.DataFrame(line for seed in SEEDS for line in measures(data, seed))
        .groupby(0, sort=False)
        .mean()
    )
    print("| Method | Coverage | Median area | Mean area | Worst quartile |\n|:--|--:|--:|--:|--:|")
    for method, coverage, median, mean, worst in means.itertuples():
        print(
            f"| {method} | {coverage:.3f} | {np.exp(median):.2f} | {np.exp(mean):.2f} | {worst:.3f} |"
        )
