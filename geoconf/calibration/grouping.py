"""Mondrian groups within a locale: by a column's values, by bins of one, and the pool of small ones."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from geoconf.conformal.bins import bin_of, inner_edges
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.table.cells import as_text
from geoconf.table.fields import ALL, BLANK, POOL, Outcome, Split
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import numbers
from geoconf.table.schema import is_placed
from geoconf.table.spelling import Spellings


@dataclass(frozen=True)
class Bins:
    edges: list[float]
    names: list[str]

    @classmethod
    def of(cls, column: str, edges: list[float]) -> Self:
        """
        >>> Bins.of("pop", [1000.4, 1000.6]).names
        ['pop < 1,000.4', '1,000.4 ≤ pop < 1,000.6', 'pop ≥ 1,000.6']
        """
        if not edges:
            return cls(edges, [f"any {column}"])
        written = ([f"{float(f'{edge:.{digits}g}'):,}".removesuffix(".0") for edge in edges] for digits in range(5, 18))
        texts = next(texts for texts in written if len(set(texts)) == len(edges))
        between = [f"{low} ≤ {column} < {high}" for low, high in pairwise(texts)]
        return cls(edges, [f"{column} < {texts[0]}", *between, f"{column} ≥ {texts[-1]}"])


@dataclass(frozen=True)
class Grouping:
    # Column, then the spellings of its values.
    values: dict[str, list[str]] = field(default_factory=dict)
    # Column, then locale.
    bins: dict[str, dict[str, Bins]] = field(default_factory=dict)
    # Locale, then the groups that it pools.
    pooled: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def learn(cls, rows: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        values = {}
        for name in method.by:
            typed = as_text(columns.values(rows, name, "--by"))
            values[name] = sorted(Spellings().with_commonest(typed).unify(typed, BLANK).unique())
        bins: dict[str, dict[str, Bins]] = {}
        for binning in method.bins:
            known = rows.select("locale", "outcome", value=numeric(rows, columns, binning.column, "--bin"))
            known = known.filter(is_placed).drop_nulls()
            bins[binning.column] = {
                locale: Bins.of(
                    binning.column,
                    inner_edges(np.sort(part["value"]), binning.bins, binning.quantile).tolist(),
                )
                for (locale,), part in sorted(known.group_by("locale"), key=lambda each: each[0])
            }
        return cls(values, bins)

    def pooling(self, grouped: pl.DataFrame, fewest: int) -> Self:
        """Pool the groups that have placed rows, but fewer than `fewest` calibration rows.

        Without groups, the locales that have some calibration rows but too few are pooled, if there are several.
        """
        counts = (
            grouped.filter(is_placed)
            .group_by("locale", "group_name")
            .agg(n=(pl.col("split") == Split.CALIBRATION).sum())
        )
        starved = counts.filter(pl.col("n") < fewest)
        if not (self.values or self.bins):
            starved = starved.filter(pl.col("n") > 0)
            if len(starved) == 1:
                return self
        members = starved.group_by("locale").agg(pl.col("group_name").sort())
        return replace(self, pooled=dict(members.sort("locale").iter_rows()))

    def grouped(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        parts = [
            spellings.unify(as_text(columns.values(rows, name, "--by")), BLANK)
            for name, spellings in self._spellings.items()
        ]
        parts += [self._bin_names(rows, columns, name) for name in self.bins]
        rows = rows.with_columns(
            group_name=pl.concat_str(map(pl.lit, parts), separator=" / ") if parts else pl.lit(ALL)
        )
        if not self.pooled:
            return rows
        members = pl.DataFrame({"locale": list(self.pooled), "group_name": list(self.pooled.values())})
        members = members.explode("group_name").with_columns(member=True)
        in_pool = rows.select(members.columns[:2]).join(members, members.columns[:2], "left", maintain_order="left")
        namesake = (pl.col("group_name") == POOL) & pl.col("locale").is_in(list(self.pooled))
        return rows.with_columns(
            group_name=pl.when(in_pool["member"])
            .then(pl.lit(POOL))
            .when(namesake)
            .then(pl.lit(f"{POOL} (not pooled)"))
            .otherwise("group_name")
        )

    def sort_key(self, locale: str, group: str) -> tuple[str, list[tuple[int, str]]]:
        """Bins in their numeric order, and the pool last."""
        positions = self._bin_positions.get(locale, {})
        return locale, [(positions.get(part, 10**6 + (part == POOL)), part) for part in group.split(" / ")]

    @cached_property
    def _bin_positions(self) -> dict[str, dict[str, int]]:
        positions: dict[str, dict[str, int]] = {}
        for by_locale in self.bins.values():
            for locale, bins in by_locale.items():
                positions.setdefault(locale, {}).update(zip(bins.names, range(len(bins.names)), strict=True))
        return positions

    @cached_property
    def _spellings(self) -> dict[str, Spellings]:
        return {name: Spellings(known) for name, known in self.values.items()}

    def _bin_names(self, rows: pl.DataFrame, columns: InputColumns, column: str) -> pl.Series:
        values = rows.select("locale", value=numeric(rows, columns, column, "--bin")).with_row_index().drop_nulls()
        names, codes = [f"{column} {BLANK}"], np.zeros(len(rows), np.int64)
        for (locale,), part in values.group_by("locale"):
            bins = self.bins[column].get(locale) or Bins.of(column, [])
            codes[part["index"].to_numpy()] = len(names) + bin_of(part["value"].to_numpy(), np.array(bins.edges))
            names += bins.names
        return pl.Series(names).gather(codes)


def numeric(rows: pl.DataFrame, columns: InputColumns, name: str, flag: str) -> pl.Series:
    """A column as numbers. Rows that are invalid anyway may hold anything."""
    cells = columns.values(rows, name, flag).set(rows["outcome"] == Outcome.INVALID, None)
    values, unreadable = numbers(cells)
    if len(unreadable):
        row = rows["row_no"].filter(cells == unreadable[0])[0]
        raise GeoconfError(
            f'{flag} {name}: row {row:,} of {columns.source} holds "{unreadable[0][:60]}", which is not clearly one '
            "number. Write it like 1234.5, or group by the text with --by."
        )
    return values
