"""Adaptive radii: a model of how large a row's error tends to be. Only training rows ever shape it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.calibration.grouping import numeric
from geoconf.errors import GeoconfError, optional_module
from geoconf.options import Method
from geoconf.table.cells import as_text
from geoconf.table.fields import BLANK, Split
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import numbers
from geoconf.table.schema import is_placed
from geoconf.table.spelling import keys_of

MOST_CATEGORIES = 250
# An error this many times the usual is a wrong town, which no useful circle would reach. Such rows are
# left out of training, or they would inflate their kind's circles; calibration still counts them.
WRONG_TOWN = 15
TREES = {
    "objective": "quantile", "num_leaves": 8, "max_bin": 48, "min_data_in_leaf": 15, "bagging_fraction": 0.5,
    "bagging_freq": 1, "seed": 1, "deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1,
}  # fmt: skip


@dataclass(frozen=True)
class ScaleModel:
    # Each column's categories, or None for a numeric one.
    features: dict[str, list[str] | None]
    locales: list[str]
    lightgbm: str

    @classmethod
    def fit(cls, rows: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        lightgbm = optional_module("lightgbm", "adaptive")
        training = rows.filter(pl.col("split") == Split.TRAINING).sort("locale", "draw")
        placed = rows.filter(is_placed)
        features = {
            name: _categories(columns.values(training, name, "--adaptive"))
            if _is_text(columns.values(placed, name, "--adaptive"))
            else None
            for name in method.adaptive
        }
        model = cls(features, sorted(training["locale"].unique()), "")
        inputs = model._inputs(training, columns).to_numpy()
        log_error = (pl.col("score") + 1).log()
        # Locales share one model, of the error relative to their own usual one.
        target = training.select(log_error - log_error.median().over("locale")).to_series().to_numpy()
        categorical = [at for at, known in enumerate([*features.values(), model.locales]) if known is not None]

        def trees(used: Any, rounds: int, **settings: float) -> Any:
            data = lightgbm.Dataset(inputs[used], target[used], categorical_feature=categorical)
            return lightgbm.train(TREES | settings, data, rounds)

        usual = trees(slice(None), 20, alpha=0.5, learning_rate=0.3, min_data_in_leaf=30, bagging_fraction=1)
        right_town = target - usual.predict(inputs) < np.log(WRONG_TOWN)
        booster = trees(right_town, 150, alpha=float(method.levels[0]), learning_rate=0.05)
        return replace(model, lightgbm=booster.model_to_string())

    def scales(self, rows: pl.DataFrame, columns: InputColumns) -> Floats:
        inputs = self._inputs(rows, columns)
        distinct = inputs.unique()
        predicted = self._booster.predict(distinct.to_numpy(), num_threads=0) if len(distinct) else np.empty(0)
        scales = distinct.with_columns(scale=np.exp(np.round(predicted, 2)))
        return inputs.join(scales, inputs.columns, "left", nulls_equal=True, maintain_order="left")["scale"].to_numpy()

    @cached_property
    def _booster(self) -> Any:
        lightgbm = optional_module("lightgbm", "adaptive")
        try:
            return lightgbm.Booster(model_str=self.lightgbm)
        except lightgbm.basic.LightGBMError as error:
            raise GeoconfError(f"The calibration's adaptive model is damaged ({error}). Audit again.") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.features, self.locales, self.lightgbm)

    def _inputs(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        inputs = [
            numeric(rows, columns, name, "--adaptive")
            if known is None
            else _codes(_category_keys(columns.values(rows, name, "--adaptive")), known)
            for name, known in self.features.items()
        ]
        inputs.append(_codes(rows["locale"], self.locales))
        return pl.DataFrame({str(at): column for at, column in enumerate(inputs)})


def _is_text(cells: pl.Series) -> bool:
    values, unreadable = numbers(cells)
    return len(unreadable) > values.count()


def _category_keys(cells: pl.Series) -> pl.Series:
    return keys_of(as_text(cells)).fill_null(BLANK).alias("key")


def _categories(cells: pl.Series) -> list[str]:
    counts = _category_keys(cells).value_counts().sort("count", "key", descending=[True, False])
    return counts["key"].head(MOST_CATEGORIES).to_list()


def _codes(keys: pl.Series, known: list[str]) -> pl.Series:
    return keys.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Float64)
