"""A cut region's part of calibration.json."""

from typing import Any

import polars as pl

from geoconf.model.fields import GROUP_KEY
from geoconf.regions.cut import CUT_TYPES, WEIGHTS, Cut
from geoconf.regions.region import Region


def to_document(region: Region) -> list[dict[str, Any]] | None:
    """Each group's weights and areas, or None for a region that is not cut."""
    return region.groups.to_dicts() if isinstance(region, Cut) else None


def from_document(records: list[dict[str, Any]] | None, whole: Region) -> Region:
    """The region, as yet without its polygons."""
    if records is None:
        return whole
    groups = pl.DataFrame(records, CUT_TYPES)
    weights = pl.col(WEIGHTS)
    is_weight = (weights.is_finite() & weights.ge(1)).fill_null(False)
    is_sound = pl.all_horizontal(is_weight, pl.struct(GROUP_KEY).is_unique())
    if not groups.select(is_sound.all()).item():
        raise ValueError("a group of the cut regions is repeated, or has no proper weight")
    return Cut(whole.earth, whole, groups)
