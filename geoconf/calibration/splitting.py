"""The random split of each group's scored rows into calibration, test and training rows."""

import numpy as np
import polars as pl

from geoconf.arrays import Words, scramble
from geoconf.errors import GeoconfError
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE, PointColumns, Split
from geoconf.model.observations import is_scored, only_copies, split_named
from geoconf.options import Method
from geoconf.reading.read import id_digests
from geoconf.stats import ranks
from geoconf.stats.split import SplitRule, random_order

TRAINING_SHARE = 0.4
FEWEST_TRAINING_ROWS = 50
MOST_TRAINING_ROWS = 30_000
# For the rows that choose how hard to cut a group's regions.
CHOOSING_SHARE = 0.25
FEWEST_CHOOSING_ROWS = 50
ENOUGH_CHOOSING_ROWS = 2000
# Cells of about 10 cm. The odd offset keeps typed decimals away from the grid's lines.
CELLS_PER_DEGREE = 1e6
CELL_OFFSET = 180_000_000.432_187


def with_draws(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Add `draw`, a seeded hash of each scored row's id or true point, which sorts them at random.

    It does not depend on a row's position in the file or on its error.
    """
    keys = rows.select(
        "locale",
        "id",
        "label",
        is_scored=is_scored(),
        # A skipped row has no true point to be named by.
        point=pl.coalesce(_cell(TRUE), _cell(RESOLVED)),
        pin=_cell(RESOLVED),
    )
    scored = keys.with_row_index().filter("is_scored")
    draws = np.zeros(len(rows), np.uint64)
    draws[scored["index"].to_numpy()] = random_order(_names(scored), seed)
    return rows.with_columns(draw=pl.when(is_scored()).then(pl.Series(draws)))


def with_split(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Fills `split` where the user did not, for rows that have their group and `draw`."""
    is_dealt = is_scored() & pl.col("split").is_null()
    keys = rows.select(*GROUP_KEY, "draw", is_dealt=is_dealt).with_row_index().filter("is_dealt")
    groups = keys.group_by(GROUP_KEY).agg(pl.col("index").sort_by("draw"), n=pl.len())
    n_calibrating = split_rule(method).calibrating(groups["n"].cast(pl.Int64).to_numpy())
    firsts = pl.col("index").list.head(pl.lit(pl.Series(n_calibrating)))
    chosen = groups.select(firsts).to_series().explode().drop_nulls()
    calibrates = np.zeros(len(rows), bool)
    calibrates[chosen.to_numpy()] = True

    dealt = pl.when(pl.Series(calibrates)).then(split_named(Split.CALIBRATION))
    part = pl.coalesce("split", dealt, split_named(Split.TEST))
    return rows.with_columns(split=pl.when(is_scored()).then(part).otherwise(only_copies()))


def split_rule(method: Method) -> SplitRule:
    """How many of a group's labels this method calibrates on."""
    return SplitRule(fewest_calibration_rows(method), method.calibration_fraction)


def with_training(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Set calibration rows aside for the adaptive model, but never so many that a group would starve."""
    calibrates = pl.col("split") == Split.CALIBRATION
    n_calibration = rows.select(calibrates.sum()).item()
    share = min(TRAINING_SHARE, MOST_TRAINING_ROWS / max(1, n_calibration))
    available = calibrates.sum().over(GROUP_KEY).cast(pl.Int64)
    place = pl.when(calibrates).then("draw").rank("ordinal").over(GROUP_KEY)
    fewest = fewest_calibration_rows(method)
    # With the fewest rows, the radius is the largest score. So keep twice as many, if the model can do without.
    for kept in (2 * fewest, fewest):
        spared = pl.min_horizontal(available * share, available - kept)
        trains = rows.select(place <= spared).to_series().fill_null(False)
        if trains.sum() >= FEWEST_TRAINING_ROWS:
            part = pl.when(trains).then(split_named(Split.TRAINING)).otherwise("split")
            return rows.with_columns(split=part)
    raise GeoconfError(
        f"--adaptive needs {FEWEST_TRAINING_ROWS} rows to train on, beyond those that calibrate, and the input "
        f"can spare {trains.sum()}. Add labelled rows, or leave it out."
    )


def with_choosing(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Set a quarter of each group aside as training rows, on which to tune the cutting of regions.

    Up to half the test rows are taken first, and only then calibration rows. Rows that already train
    count towards the quarter. A group that would have under `FEWEST_CHOOSING_ROWS` gives none.
    """
    tests = pl.col("split") == Split.TEST
    calibrates = pl.col("split") == Split.CALIBRATION
    trains = pl.col("split") == Split.TRAINING
    n_test, n_calibration, n_training = (
        part.sum().over(GROUP_KEY).cast(pl.Int64) for part in (tests, calibrates, trains)
    )
    quarter = (n_test + n_calibration + n_training) * CHOOSING_SHARE
    wanted = quarter.clip(upper_bound=ENOUGH_CHOOSING_ROWS).cast(pl.Int64)
    from_test = pl.min_horizontal(wanted, n_test // 2)
    # A group's share of the split varies by chance, which is no reason to shrink its calibration.
    lacking = pl.when(2 * n_test < n_calibration).then(wanted - from_test - n_training).otherwise(0)
    spare = n_calibration - 2 * fewest_calibration_rows(method)
    from_calibration = pl.min_horizontal(lacking, spare).clip(0)

    is_enough = from_test + from_calibration + n_training >= FEWEST_CHOOSING_ROWS
    place = pl.col("draw").rank("ordinal").over(*GROUP_KEY, "split")
    is_taken = (tests & (place <= from_test)) | (calibrates & (place <= from_calibration))
    part = pl.when(is_enough & is_taken).then(split_named(Split.TRAINING)).otherwise("split")
    return rows.with_columns(split=part)


def fewest_calibration_rows(method: Method) -> int:
    """How many calibration rows give a finite radius at every level."""
    return ranks.fewest_rows(max(method.levels), method.confidence)


def _names(scored: pl.DataFrame) -> Words:
    """A digest of each row's id or, if that is not its own in its locale, of its point and occurrence."""
    scored = scored.with_columns(digest=id_digests(scored["id"])).with_row_index("position")
    names = scored["digest"].fill_null(0).to_numpy(writable=True)
    is_shared = (pl.col("digest") ^ pl.col("locale").hash()).is_duplicated()
    unnamed = scored.filter(pl.col("digest").is_null() | is_shared)
    names[unnamed["position"].to_numpy()] = scramble(unnamed["point"].cast(pl.UInt64).to_numpy())

    repeats = unnamed.filter(pl.col("point").is_duplicated())
    # Rows that share a true point need an order. Scrambled, their pins give one that ignores the error.
    by_pin = scramble(repeats["pin"].cast(pl.UInt64).to_numpy())
    repeats = repeats.with_columns(pin=by_pin).sort("id", "label", "pin", "position")
    occurrence = repeats.select(pl.int_range(pl.len(), dtype=pl.UInt64).over("locale", "point"))
    names[repeats["position"].to_numpy()] += occurrence.to_series().to_numpy()
    return names


def _cell(point: PointColumns) -> pl.Expr:
    """A point's cell on a fine grid, so that the noise of a file format cannot reorder rows."""
    return _grid_line(point.lat) * 2**30 + _grid_line(point.lon)


def _grid_line(coordinate: str) -> pl.Expr:
    return (pl.col(coordinate) * CELLS_PER_DEGREE + CELL_OFFSET).cast(pl.Int64)
