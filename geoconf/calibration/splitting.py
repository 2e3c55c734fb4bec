"""Each locale's scored rows, dealt at random into calibration and test."""

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Ints, scramble, starts_of
from geoconf.calibration.copies import is_evidence, only_copies, split_named, with_copies_marked
from geoconf.conformal import ranks, split
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.table.fields import GROUP_KEY, RESOLVED, TRUE, PointColumns, Split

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


def with_split(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Fills `split`, unless the user did, and adds `draw`: a row's place in its locale's shuffle."""
    rows = with_copies_marked(rows)
    keys = rows.select(
        "locale",
        "id",
        "label",
        "split",
        "error_m",
        true=_cell(TRUE),
        resolved=_cell(RESOLVED),
    )
    scored = keys.with_row_index().filter(is_evidence())
    dealt = _dealt(_in_canonical_order(scored), method)

    position = np.full(len(rows), -1)
    position[dealt["index"].to_numpy()] = np.arange(len(dealt))
    in_dealt = pl.Series(position).replace(-1, None)
    return rows.with_columns(
        split=pl.coalesce(dealt["split"].gather(in_dealt), only_copies()),
        draw=dealt["draw"].gather(in_dealt),
    )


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
    """Make training rows of a quarter of each group: up to half its test rows, and only then calibration rows.

    Rows that already train make up for test rows that are lacking. A group that would still have too few gives none.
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


def fewest_rows_to_halve(method: Method) -> int:
    """By default, a locale with fewer scored rows than this calibrates on all of them."""
    return 2 * fewest_calibration_rows(method)


def _dealt(scored: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Rows that stand locale by locale, with their `draw` and `split`."""
    runs = scored["locale"].rle()
    sizes = runs.struct.field("len").cast(pl.Int64).to_numpy()
    true = scored["true"].to_numpy().astype(np.uint64)
    resolved = scored["resolved"].to_numpy().astype(np.uint64)
    draw = split.draws(scramble(true) + resolved, sizes, method.seed)

    is_given = scored["split"].is_not_null().to_numpy()
    starts = starts_of(sizes)
    split_by_user = np.logical_or.reduceat(is_given, starts)
    n_calibration = _calibration_sizes(sizes, split_by_user, method)
    calibrates = pl.Series(draw < np.repeat(n_calibration, sizes))
    part = (
        pl.when(calibrates).then(split_named(Split.CALIBRATION)).otherwise(split_named(Split.TEST))
    )
    return scored.with_columns(draw=draw, split=pl.coalesce("split", part))


def _calibration_sizes(sizes: Ints, split_by_user: Bools, method: Method) -> Ints:
    if method.calibration_fraction is not None:
        return split.share_of(sizes, method.calibration_fraction)
    is_large = sizes >= fewest_rows_to_halve(method)
    return np.where(split_by_user | is_large, split.share_of(sizes, split.HALF), sizes)


def _cell(point: PointColumns) -> pl.Expr:
    """A point's cell on a fine grid, so that the noise of a file format cannot reorder rows."""
    return _grid_line(point.lat) * 2**30 + _grid_line(point.lon)


def _grid_line(coordinate: str) -> pl.Expr:
    return (pl.col(coordinate) * CELLS_PER_DEGREE + CELL_OFFSET).cast(pl.Int64)


def _in_canonical_order(scored: pl.DataFrame) -> pl.DataFrame:
    """By coordinates. Text is slow to sort, and only orders rows that share both points."""
    code = pl.col("locale").cast(pl.Categorical).to_physical()
    scored = scored.with_columns(code=code)
    keys = ["code", "true", "resolved"]
    ordered = scored.sort(keys)
    is_tied = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in keys)
    if not ordered.select(is_tied.any()).item():
        return ordered
    return scored.sort(*keys, pl.col("error_m").round(3), "id", "label", "index")
