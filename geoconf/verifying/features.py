"""The batch of features that `verify`'s readers return, whatever the format."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

Types = dict[str, Any]


class Features(NamedTuple):
    """Some features of a layer."""

    fields: pl.DataFrame
    # A shapely shape for each, or None. Empty unless they were asked for.
    shapes: np.ndarray

    @classmethod
    def none(cls, types: Types) -> Self:
        """Return an empty batch that has these fields."""
        return cls(pl.DataFrame(schema=types), np.empty(0, object))


def fields_of(properties: Sequence[Mapping[str, Any]], types: Types) -> pl.DataFrame:
    """Build a table with a row for each feature's properties. A property that is missing is null."""
    columns = {}
    for name in types:
        columns[name] = [each.get(name) for each in properties]
    return pl.DataFrame(columns, types)
