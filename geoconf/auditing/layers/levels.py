"""The fields that give a placed row its radius at each level after the primary one."""

from dataclasses import replace

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.input_columns import InputColumns


def further_radii(fitted: Fitted) -> dict[str, pl.Expr]:
    """By field: `radius_95_m` for 95%, and `radius_99_5_m` for 99.5%."""
    radii = {}
    for level, coverage in enumerate(fitted.method.levels[1:], start=1):
        percent = f"{float(coverage * 100):.12f}".rstrip("0").rstrip(".")
        name = f"radius_{percent.replace('.', '_')}_m"
        radii[name] = fitted.region.radii(fitted.radius(level))["radius_m"]
    return radii


def beside_radii(columns: InputColumns, fitted: Fitted) -> InputColumns:
    """The input's columns, with any that one of those fields would hide renamed."""
    return replace(columns, also_reserved=columns.also_reserved.union(further_radii(fitted)))
