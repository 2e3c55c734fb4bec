"""Each locale's scored rows, dealt at random into calibration and test."""

from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Ints, scramble
from geoconf.calibration.copies import is_evidence, only_copies, split_named, with_copies_marked
from geoconf.conformal import ranks, split
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.table.fields import Split

HALF = Fraction(1, 2)
TRAINING_SHARE = Fraction(2, 5)
TRAINING_ROWS = range(50, 30_001)


def with_split(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Fills `split`, unless the user did, and adds `draw`: a row's place in its locale's shuffle."""
    rows = with_copies_marked(rows)
    scored = (
        rows.select("locale", "id", "label", "split", "error_m", true=_cell("true"), resolved=_cell("resolved"))
        .with_row_index()
        .filter(is_evidence())
    )
    scored = _in_canonical_order(scored)
    sizes = scored["locale"].rle().struct.field("len").cast(pl.Int64).to_numpy()
    true, resolved = (scored[side].to_numpy().astype(np.uint64) for side in ("true", "resolved"))
    draw = split.draws(scramble(true) + resolved, sizes, method.seed)
    split_by_user = np.logical_or.reduceat(scored["split"].is_not_null().to_numpy(), np.cumsum(sizes) - sizes)
    calibrates = draw < np.repeat(_calibration_sizes(sizes, split_by_user, method), sizes)
    dealt = pl.when(pl.Series(calibrates)).then(split_named(Split.CALIBRATION)).otherwise(split_named(Split.TEST))
    scored = scored.with_columns(draw=draw, split=pl.coalesce("split", dealt))
    position = np.full(len(rows), -1)
    position[scored["index"].to_numpy()] = np.arange(len(scored))
    found = pl.Series(position).replace(-1, None)
    split_column = pl.coalesce(scored["split"].gather(found), only_copies())
    return rows.with_columns(split=split_column, draw=scored["draw"].gather(found))


def fewest_calibration_rows(method: Method) -> int:
    """How many calibration rows give a finite radius at every level."""
    return ranks.fewest_rows(max(method.levels), method.confidence)


def fewest_rows_to_halve(method: Method) -> int:
    """By default, a locale with fewer scored rows than this calibrates on all of them."""
    return 2 * fewest_calibration_rows(method)


def _calibration_sizes(sizes: Ints, split_by_user: Bools, method: Method) -> Ints:
    if method.calibration_fraction is not None:
        return split.share_of(sizes, method.calibration_fraction)
    halved = split_by_user | (sizes >= fewest_rows_to_halve(method))
    return np.where(halved, split.share_of(sizes, HALF), sizes)


def _cell(side: str) -> pl.Expr:
    """A point on a grid of about 10 cm, so that the noise of a file format cannot reorder rows.

    The odd offset keeps typed decimals away from the grid's lines.
    """
    lat, lon = ((pl.col(f"{side}_{axis}") * 1e6 + 180_000_000.432_187).cast(pl.Int64) for axis in ("lat", "lon"))
    return lat * 2**30 + lon


def _in_canonical_order(scored: pl.DataFrame) -> pl.DataFrame:
    """By coordinates. Text only orders rows that share both points, whose scores are the same."""
    scored = scored.with_columns(code=pl.col("locale").cast(pl.Categorical).to_physical())
    keys = ["code", "true", "resolved"]
    ordered = scored.sort(keys)
    if ordered.select(pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in keys).any()).item():
        return scored.sort(*keys, pl.col("error_m").round(3), "id", "label", "index")
    return ordered


def with_training(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Set calibration rows aside for the adaptive model, but never so many that a group would starve."""
    group = ("locale", "group_name")
    calibrates = pl.col("split") == Split.CALIBRATION
    share = min(float(TRAINING_SHARE), TRAINING_ROWS[-1] / max(1, rows.select(calibrates.sum()).item()))
    available = calibrates.sum().over(group).cast(pl.Int64)
    place = pl.when(calibrates).then("draw").rank("ordinal").over(group)
    fewest = fewest_calibration_rows(method)
    # With the fewest rows, the radius is the largest score. So keep twice as many, if the model can do without.
    for kept in (2 * fewest, fewest):
        spared = pl.min_horizontal(available * share, available - kept)
        trains = rows.select((place <= spared).fill_null(False)).to_series()
        if trains.sum() >= TRAINING_ROWS[0]:
            return rows.with_columns(split=pl.when(trains).then(split_named(Split.TRAINING)).otherwise("split"))
    raise GeoconfError(
        f"--adaptive needs {TRAINING_ROWS[0]} rows to train on, beyond those that calibrate, and the input "
        f"can spare {trains.sum()}. Add labelled rows, or leave it out."
    )
