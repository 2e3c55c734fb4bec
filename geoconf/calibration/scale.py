"""Adaptive radii: a model of how large a row's score tends to be. Only training rows ever shape it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.calibration import tree_text
from geoconf.calibration.named_columns import is_text, numeric
from geoconf.errors import GeoconfError, optional_module
from geoconf.model.cells import as_text
from geoconf.model.fields import BLANK, Split
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import is_placed
from geoconf.model.spelling import keys_of
from geoconf.options import Method

FLAG = "--adaptive"
MOST_CATEGORIES = 250
# A score this many times the usual is a wrong town, which no useful circle would reach. Such rows are
# left out of training, or they would inflate their kind's circles; calibration still counts them.
WRONG_TOWN = 15
# Where namesakes are most of a kind, they are its usual score. So the locale's plain radius is a second yardstick,
# for scores beyond this. Nearer ones may be a rare, coarse tier, which the model should learn.
FAR_TOWN_M = 25_000
TREES = {
    "objective": "quantile",
    "num_leaves": 8,
    "max_bin": 48,
    "min_data_in_leaf": 15,
    "bagging_fraction": 0.5,
    "bagging_freq": 1,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
# A rough model of the usual score, which only serves to find the wrong towns.
ROUGH_MEDIAN = {"alpha": 0.5, "learning_rate": 0.3, "min_data_in_leaf": 30, "bagging_fraction": 1}
ROUGH_ROUNDS = 20
ROUNDS = 150


@dataclass(frozen=True)
class ScaleModel:
    """Boosted trees that predict the logarithm of a row's score, relative to its locale's median."""

    # Each column's categories, or None for a numeric one.
    features: dict[str, list[str] | None]
    locales: list[str]
    # The trees, in LightGBM's text format.
    lightgbm: str

    @classmethod
    def fit(cls, rows: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        """Train on the rows whose split is `training`, for the quantile of the primary level."""
        training = rows.filter(pl.col("split") == Split.TRAINING, ~pl.col("is_skipped"))
        training = training.sort("locale", "draw")
        placed = rows.filter(is_placed)
        features: dict[str, list[str] | None] = dict.fromkeys(method.adaptive)
        for name in method.adaptive:
            if is_text(columns.values(placed, name, FLAG)):
                features[name] = _categories(columns.values(training, name, FLAG))
        untrained = cls(features, sorted(training["locale"].unique()), "")
        inputs = untrained._inputs(training, columns).to_numpy()

        log_score = (pl.col("score") + 1).log()
        # Locales share one model, of the score relative to their own usual one.
        relative = log_score - log_score.median().over("locale")
        target = training.select(relative).to_series().to_numpy()
        usual = untrained._trees(inputs, target, ROUGH_MEDIAN, ROUGH_ROUNDS)
        in_right_town = target - usual.predict(inputs) < np.log(WRONG_TOWN)
        level = float(method.levels[0])
        plain = pl.col("score").quantile(level, "higher").over("locale")
        is_near = pl.col("score") <= (plain * WRONG_TOWN).clip(FAR_TOWN_M)
        in_right_town &= training.select(is_near).to_series().to_numpy()
        settings = {"alpha": level, "learning_rate": 0.05}
        booster = untrained._trees(inputs[in_right_town], target[in_right_town], settings, ROUNDS)
        return replace(untrained, lightgbm=booster.model_to_string())

    def scales(self, rows: pl.DataFrame, columns: InputColumns) -> Floats:
        """Each row's factor on its group's threshold, in steps of 1% so that alike rows share a circle."""
        inputs = self._inputs(rows, columns)
        if inputs.is_empty():
            return np.empty(0)
        distinct = inputs.unique()
        predicted = self._booster.predict(distinct.to_numpy(), num_threads=0)
        scales = distinct.with_columns(scale=np.exp(np.round(predicted, 2)))
        found = inputs.join(scales, inputs.columns, "left", nulls_equal=True, maintain_order="left")
        return found["scale"].to_numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the booster, which the text restores."""
        return type(self), (self.features, self.locales, self.lightgbm)

    @cached_property
    def _booster(self) -> Any:
        lightgbm = optional_module("lightgbm", "adaptive")
        try:
            return lightgbm.Booster(model_str=tree_text.trees_alone(self.lightgbm))
        except lightgbm.basic.LightGBMError as error:
            raise GeoconfError(
                f"The calibration's adaptive model is damaged ({error}). Audit again."
            ) from error

    def _trees(
        self, inputs: Floats, target: Floats, settings: dict[str, float], rounds: int
    ) -> Any:
        lightgbm = optional_module("lightgbm", "adaptive")
        categories = [*self.features.values(), self.locales]
        categorical = [at for at, known in enumerate(categories) if known is not None]
        data = lightgbm.Dataset(inputs, target, categorical_feature=categorical)
        return lightgbm.train(TREES | settings, data, rounds)

    def _inputs(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """The features as numbers, and then the locale."""
        inputs = []
        for name, categories in self.features.items():
            if categories is None:
                inputs.append(numeric(rows, columns, name, FLAG))
            else:
                keys = _category_keys(columns.values(rows, name, FLAG))
                inputs.append(_codes(keys, categories))
        inputs.append(_codes(rows["locale"], self.locales))
        return pl.DataFrame({str(at): column for at, column in enumerate(inputs)})


def with_scales(
    rows: pl.DataFrame, columns: InputColumns, model: ScaleModel | None
) -> pl.DataFrame:
    """Adds `scale`, which is 1 without a model."""
    if model is None:
        return rows.with_columns(scale=1.0)
    return rows.with_columns(scale=model.scales(rows, columns))


def _category_keys(cells: pl.Series) -> pl.Series:
    return keys_of(as_text(cells)).fill_null(BLANK).alias("key")


def _categories(cells: pl.Series) -> list[str]:
    counts = _category_keys(cells).value_counts()
    commonest_first = counts.sort("count", "key", descending=[True, False])
    return commonest_first["key"].head(MOST_CATEGORIES).to_list()


def _codes(keys: pl.Series, known: list[str]) -> pl.Series:
    """Each key's position among the known; null for any other."""
    categories = keys.cast(pl.Enum(known), strict=False)
    return categories.to_physical().cast(pl.Float64)
