"""How checks pick and name the lines of the radii table."""

from typing import Any

import polars as pl

from geoconf.calibration.fitted import Fitted

RadiiLine = dict[str, Any]

MOST_NAMED = 20

is_primary = pl.col("level_no") == 1
has_placed_rows = pl.col("n_rows") > pl.col("n_abstained")


def name_of(line: RadiiLine, fitted: Fitted) -> str:
    """What a line is called in a sentence."""
    locale: str = line["locale"]
    if fitted.method.grouped:
        return f"{locale} / {line['group_name']}"
    return locale
