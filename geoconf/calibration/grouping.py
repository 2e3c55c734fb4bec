"""Mondrian groups within a locale: by a column's values, by bins of one, and the pool of small ones."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from geoconf.calibration.named_columns import numeric
from geoconf.model.cells import as_text
from geoconf.model.fields import ALL, BLANK, GROUP_KEY, POOL, Split
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import is_placed, true_point_key
from geoconf.model.spelling import Spellings
from geoconf.options import Binning, Method
from geoconf.second_opinion.method import opinion_group
from geoconf.stats.bins import bin_of, inner_edges

# Between the parts of a group's name, one for each column.
SEPARATOR = " / "
# Positions in the order of groups, past those of any bin.
AFTER_THE_BINS = 10**6
LAST = AFTER_THE_BINS + 1


@dataclass(frozen=True)
class Bins:
    """The inner edges of one column's bins in one locale, and a name for each bin."""

    edges: list[float]
    names: list[str]

    @classmethod
    def of(cls, column: str, edges: list[float]) -> Self:
        """Named after the column and the edges.

        >>> Bins.of("pop", [1000.4, 1000.6]).names
        ['pop < 1,000.4', '1,000.4 ≤ pop < 1,000.6', 'pop ≥ 1,000.6']
        """
        if not edges:
            return cls(edges, [f"any {column}"])
        texts = _distinct_texts(edges)
        between = [f"{low} ≤ {column} < {high}" for low, high in pairwise(texts)]
        return cls(edges, [f"{column} < {texts[0]}", *between, f"{column} ≥ {texts[-1]}"])


@dataclass(frozen=True)
class Grouping:
    """The rule that puts a row in a group. No row's error has a part in it."""

    # Column, then the spellings of its values.
    values: dict[str, list[str]] = field(default_factory=dict)
    # Column, then locale.
    bins: dict[str, dict[str, Bins]] = field(default_factory=dict)
    # Locale, then the groups that it pools.
    pooled: dict[str, list[str]] = field(default_factory=dict)
    # Whether rows with and without a second pin are kept apart.
    by_second_opinion: bool = False

    @classmethod
    def learn(cls, rows: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        """Learn the values of each `--by` column, and the edges of each `--bin` column, from these rows."""
        values = {}
        for name in method.by:
            typed = as_text(columns.values(rows, name, "--by"))
            spellings = Spellings().with_commonest(typed)
            values[name] = sorted(spellings.unify(typed, BLANK).unique())
        bins = {}
        for binning in method.bins:
            bins[binning.column] = _bins_by_locale(rows, columns, binning)
        return cls(values, bins, by_second_opinion=method.second_opinion)

    def pooling(self, grouped: pl.DataFrame, fewest: int) -> Self:
        """Pool the groups that have placed rows, but calibrate on under `fewest` true points.

        Without groups, the locales that have some calibration rows but too few are pooled, if there are several.
        """
        calibrates = pl.col("split") == Split.CALIBRATION
        by_group = grouped.filter(is_placed).group_by(GROUP_KEY)
        counts = by_group.agg(n=true_point_key().filter(calibrates).n_unique())
        starved = counts.filter(pl.col("n") < fewest)
        if not (self.values or self.bins or self.by_second_opinion):
            starved = starved.filter(pl.col("n") > 0)
            if len(starved) == 1:
                return self
        members = starved.group_by("locale").agg(pl.col("group_name").sort())
        pooled = dict(members.sort("locale").iter_rows())
        return replace(self, pooled=pooled)

    def grouped(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """Add `group_name`, made of the row's `--by` values and bins, or the pool's name if its group is pooled."""
        parts = []
        for name, spellings in self._spellings.items():
            typed = as_text(columns.values(rows, name, "--by"))
            parts.append(spellings.unify(typed, BLANK))
        for name in self.bins:
            parts.append(self._bin_names(rows, columns, name))
        if self.by_second_opinion:
            parts.append(rows.select(opinion_group).to_series())
        group_name = pl.lit(ALL)
        if parts:
            group_name = pl.concat_str(map(pl.lit, parts), separator=SEPARATOR)
        rows = rows.with_columns(group_name=group_name)
        return self._with_pools(rows) if self.pooled else rows

    def is_pool(self) -> pl.Expr:
        """For tables with `locale` and `group_name`: whether the name is that of the locale's pool."""
        has_pool = pl.col("locale").is_in(list(self.pooled))
        return has_pool & (pl.col("group_name") == POOL)

    def sort_key(self, locale: str, group: str) -> tuple[str, list[tuple[int, str]]]:
        """Bins in their numeric order, and the pool last."""
        positions = self._bin_positions.get(locale, {})
        key = []
        for part in group.split(SEPARATOR):
            otherwise = LAST if part == POOL else AFTER_THE_BINS
            key.append((positions.get(part, otherwise), part))
        return locale, key

    @cached_property
    def _bin_positions(self) -> dict[str, dict[str, int]]:
        """Locale, then the name of a bin."""
        positions: dict[str, dict[str, int]] = {}
        for by_locale in self.bins.values():
            for locale, bins in by_locale.items():
                own = {name: at for at, name in enumerate(bins.names)}
                positions.setdefault(locale, {}).update(own)
        return positions

    @cached_property
    def _spellings(self) -> dict[str, Spellings]:
        return {name: Spellings(known) for name, known in self.values.items()}

    def _with_pools(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rename the pooled groups, and keep apart a real group that has the pool's name."""
        lists = pl.DataFrame(
            {"locale": list(self.pooled), "group_name": list(self.pooled.values())}
        )
        members = lists.explode("group_name").with_columns(is_member=True)
        found = rows.select(GROUP_KEY).join(members, GROUP_KEY, "left", maintain_order="left")
        return rows.with_columns(
            group_name=pl.when(found["is_member"])
            .then(pl.lit(POOL))
            .when(self.is_pool())
            .then(pl.lit(f"{POOL} (not pooled)"))
            .otherwise("group_name")
        )

    def _bin_names(self, rows: pl.DataFrame, columns: InputColumns, column: str) -> pl.Series:
        edges = [edge for bins in self.bins[column].values() for edge in bins.edges]
        value = numeric(rows, columns, column, "--bin", usual=max(edges, default=0))
        values = rows.select("locale", value=value)
        filled = values.with_row_index().drop_nulls()
        names = [f"{column} {BLANK}"]
        codes = np.zeros(len(rows), np.int64)
        for (locale,), part in filled.group_by("locale"):
            bins = self.bins[column].get(locale) or Bins.of(column, [])
            in_bin = bin_of(part["value"].to_numpy(), np.array(bins.edges))
            codes[part["index"].to_numpy()] = len(names) + in_bin
            names += bins.names
        return pl.Series(names).gather(codes)


def with_tier_as_group(method: Method, columns: InputColumns) -> Method:
    """The method, grouped by the geocoder's tier too, unless it is `flat` or already uses that column.

    A rooftop and a town centre differ a hundredfold, so one radius for both would fit neither.
    """
    tier = columns.roles.get("tier")
    if method.flat or not tier:
        return method
    if any(set(columns.find(name, flag)) & set(tier) for flag, name in method.named_columns):
        return method
    # The role's name also serves later inputs that call the column something else.
    name = "tier" if columns.find("tier", "--by") == tier else tier[0]
    return replace(method, by=(name, *method.by))


def _bins_by_locale(rows: pl.DataFrame, columns: InputColumns, binning: Binning) -> dict[str, Bins]:
    values = rows.select("locale", "outcome", value=numeric(rows, columns, binning.column, "--bin"))
    known = values.filter(is_placed).drop_nulls()
    parts = known.partition_by("locale", as_dict=True)
    bins = {}
    for (locale,), part in sorted(parts.items()):
        edges = inner_edges(np.sort(part["value"]), binning.bins, binning.quantile)
        bins[locale] = Bins.of(binning.column, edges.tolist())
    return bins


def _distinct_texts(edges: list[float]) -> list[str]:
    """The edges as text with five digits, or as many more as it takes to tell them apart."""
    for digits in range(5, 18):
        rounded = [float(f"{edge:.{digits}g}") for edge in edges]
        if len(set(rounded)) == len(edges):
            break
    return [f"{edge:,}".removesuffix(".0") for edge in rounded]
