"""What fitted radii say of themselves, without any rows."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.layers.radii import STARVED
from geoconf.table.fields import GROUP_KEY


def metadata_of(fitted: Fitted) -> dict[str, str]:
    """What every exported layer carries."""
    if fitted.model_version is None:
        return {}
    return {"model_version": fitted.model_version}


def saved_radii(fitted: Fitted) -> pl.DataFrame:
    """A line for each locale, group and level. An adaptive radius is the median of the audited rows'."""
    levels = [float(level) for level in fitted.method.levels]
    lines = fitted.groups.with_columns(coverage=pl.lit(levels))
    lines = lines.explode("coverage", "thresholds")
    radius = pl.col("thresholds") * pl.col("median_scale")
    guarantee = pl.when(radius.is_null()).then(pl.lit(STARVED)).otherwise(fitted.guarantee())
    return lines.select(
        *GROUP_KEY,
        "coverage",
        radius.alias("radius_m"),
        "n_calibration",
        guarantee.alias("guarantee"),
    )
