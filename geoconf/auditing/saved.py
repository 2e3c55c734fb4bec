"""The table and the metadata of a saved calibration, which need none of its rows."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY


def metadata_of(fitted: Fitted) -> dict[str, str]:
    """Return the metadata of every exported layer: the geocoder's version, if one was given."""
    if fitted.model_version is None:
        return {}
    return {"model_version": fitted.model_version}


def saved_radii(fitted: Fitted) -> pl.DataFrame:
    """A line for each locale, group and level. An adaptive radius is the median of the audited rows'."""
    levels = [float(level) for level in fitted.method.levels]
    groups = fitted.groups.with_row_index("group_no")
    lines = [
        groups.select(
            "group_no",
            *GROUP_KEY,
            coverage=pl.lit(coverage),
            radius_m=fitted.threshold(level) * pl.col("median_scale"),
            n_calibration="n_calibration",
            guarantee=fitted.guarantee_at(level),
        )
        for level, coverage in enumerate(levels)
    ]
    return pl.concat(lines).sort("group_no", maintain_order=True).drop("group_no")
