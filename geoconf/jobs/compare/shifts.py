"""By how much one locale's figures changed, with 95% intervals."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import paired
from geoconf.conformal.paired import Shift
from geoconf.jobs.compare.gains import TESTS
from geoconf.jobs.compare.pairing import is_evidence
from geoconf.options import Method
from geoconf.table.fields import Outcome, Split, Status


class Shifts(NamedTuple):
    """The measures of compare.csv."""

    radius_m: Shift
    abstention: Shift
    end_to_end: Shift
    within_old_radius: Shift


class _Run(NamedTuple):
    """One side of the rows, as arrays."""

    errors: Floats
    # The errors of the rows that set the radius, and NaN for the others.
    scores: Floats
    abstains: Bools
    is_covered: Bools
    is_held_out: Bools

    @classmethod
    def of(cls, rows: pl.DataFrame, side: str) -> Self:
        split = rows[f"{side}_split"]
        errors = rows[f"{side}_error_m"].to_numpy()
        calibrates = _is_among(split, Split.CALIBRATION, Split.TRAINING)
        abstains = ~_is_among(rows[f"{side}_outcome"], Outcome.PLACED)
        return cls(
            errors=errors,
            scores=np.where(calibrates, errors, np.nan),
            abstains=abstains,
            is_covered=_is_among(rows[f"{side}_status"], Status.COVERED),
            is_held_out=_is_among(split, Split.TEST) | abstains,
        )


def shifts_of(rows: pl.DataFrame, method: Method) -> Shifts:
    """For one locale's rows, with their clusters. A row is never judged by a radius that it helped to set."""
    level = method.levels[0]
    old = _Run.of(rows, "old")
    new = _Run.of(rows, "new")
    clusters = _coarsest_clusters(rows)
    is_paired = rows["paired"].to_numpy()
    counts = rows.select(is_evidence).to_series().to_numpy()

    old_radii = paired.radii_without_each(old.scores, level, method.confidence)
    weights = rows["weight"].to_numpy()
    judged = weights if np.isfinite(old_radii).all() else np.zeros(len(rows))
    was_within = old.errors <= old_radii
    is_within = new.errors <= old_radii

    held_out_weights = _standing_for_all(old, new, counts, weights)
    return Shifts(
        radius_m=paired.radius_shift(old.scores, new.scores, clusters, level, method.confidence),
        abstention=paired.share_shift(
            old.abstains, new.abstains, is_paired.astype(float), clusters
        ),
        end_to_end=paired.share_shift(old.is_covered, new.is_covered, held_out_weights, clusters),
        within_old_radius=paired.share_shift(was_within, is_within, judged, clusters),
    )


def _coarsest_clusters(rows: pl.DataFrame) -> Ints:
    clusterings = [rows[f"{test}_cluster"] for test in TESTS]
    coarsest = min(clusterings, key=pl.Series.n_unique)
    numbers = coarsest.rank("dense").cast(pl.Int64) - 1
    return numbers.to_numpy()


def _is_among(values: pl.Series, *wanted: str) -> Bools:
    texts = [str(each) for each in wanted]
    return values.is_in(texts).fill_null(False).to_numpy()


def _standing_for_all(old: _Run, new: _Run, counts: Bools, weights: Floats) -> Floats:
    """Weights by which the held-out rows stand for their whole stratum. All are 0 if a stratum has none."""
    # Rows placed by both are held out a quarter of the time, by one a half, and by neither always.
    stratum = np.where(old.abstains, 1, 0) + np.where(new.abstains, 2, 0)
    is_chosen = old.is_held_out & new.is_held_out & counts
    # A row that neither places is a miss for both, with or without a label.
    chosen = np.where(old.abstains & new.abstains, 1, weights) * is_chosen
    sizes = np.bincount(stratum, counts)
    n_chosen = np.bincount(stratum, chosen)
    if (n_chosen[sizes > 0] == 0).any():
        return np.zeros(len(stratum))
    scales = sizes / np.maximum(1, n_chosen)
    return np.asarray(chosen * scales[stratum])
