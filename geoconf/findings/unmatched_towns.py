"""The towns that abstained rows ask for, by a city column or by what their queries have in common.

Reading a town from a query is a heuristic, which `test_unmatched_towns_are_ranked` tries.
"""

import polars as pl

from geoconf.arrays import Bools
from geoconf.findings.facets import is_town_name
from geoconf.findings.finding import column_playing
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, TRUE
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Count, Listed, Notice, Quote
from geoconf.model.observations import is_abstained, n_sites

HOUSE_NUMBER = r"(?:^|\s)\d{1,3}\p{L}?(?:\s|$)"
WORD_WITH_A_DIGIT = r"\S*\d\S*"
# A town is unmatched when at least this share of the rows that name it abstain.
UNMATCHED = 0.75
# A part of a query that one row has alone may be anything.
FEWEST_QUERIES = 2
# The true points of a town's rows lie within this much latitude, and those of a state's do not.
TOWN_DEGREES = 0.3
# So many rows from the rest of a locale show which names belong to its states and provinces.
SAMPLE = 2_000
# A name that is rarer than this among them is only a namesake's.
COMMON = 0.01
TOWNS_NAMED = 3
FIELDS = {"town": pl.String, "n_rows": pl.Int64, "town_lat": pl.Float64, "town_lon": pl.Float64}


class TownNames:
    """Reads towns from an audit's rows. `column` is the one that it reads, if any will do."""

    def __init__(self, rows: pl.DataFrame, columns: InputColumns) -> None:
        self._rows = rows
        self._city = _city_column(rows, columns)
        self.column = self._city or column_playing(columns, "label")

    def unmatched(self, local: pl.DataFrame, in_slices: Bools) -> pl.DataFrame | None:
        """The `index`, `town` and true point of each abstained row whose town mostly abstains.

        `local` has the `index` of each row of one locale and whether it `failed`, and `in_slices`
        marks the rows to search. Returns None if there are none, or no column names their towns.
        """
        if not self.column or not in_slices.any():
            return None
        failed = local["failed"].to_numpy()
        abstained = local["index"].filter(failed & in_slices)
        placed = local["index"].filter(~failed & in_slices)
        rest = local["index"].filter(~failed & ~in_slices)
        named = self._names_in(abstained)
        towns = self._plausible(named)
        if towns.is_empty():
            return named.clear()
        answered = self._n_naming(placed, towns)
        if self._city is None:
            step = 1 + len(rest) // SAMPLE
            elsewhere = step * self._n_naming(rest.gather_every(step), towns)
            answered += elsewhere.set(elsewhere < COMMON * len(rest), 0)
        towns = towns.filter(pl.col("n") >= UNMATCHED * (pl.col("n") + answered))
        named = named.join(towns, "town", "semi")
        # A row counts for its first name, but the start of a query, often a street, comes last.
        named = named.sort("is_start", "order").unique("index", keep="first")
        return named.select("index", "town", *TRUE)

    def _texts(self, positions: pl.Series) -> pl.Series:
        if self._city is None:
            return self._rows["label"].gather(positions)
        return as_text(self._rows[INPUT + self._city].gather(positions))

    def _names_in(self, positions: pl.Series) -> pl.DataFrame:
        """A line for each name that each of these rows may have for its town."""
        rows = self._rows.select(TRUE)[positions].with_columns(index=positions)
        rows = rows.with_columns(text=self._texts(positions))
        return self._split(rows).with_row_index("order")

    def _split(self, rows: pl.DataFrame) -> pl.DataFrame:
        town = pl.col("town")
        rows = rows.with_columns(town="text", is_start=False)
        if self._city is None:
            parts = rows.with_columns(town.str.split(",")).explode("town")
            parts = parts.with_columns(is_start=pl.col("text").str.starts_with(town))
            parts = parts.filter(~town.str.contains(HOUSE_NUMBER))
            rows = parts.with_columns(town.str.replace_all(WORD_WITH_A_DIGIT, ""))
        return rows.with_columns(town.str.strip_chars()).filter(town != "")

    def _plausible(self, named: pl.DataFrame) -> pl.DataFrame:
        lat = pl.col(TRUE.lat)
        height = lat.quantile(0.9) - lat.quantile(0.1)
        towns = named.group_by("town").agg(n=pl.len().cast(pl.Int64), height=height)
        if self._city is None:
            towns = towns.filter(pl.col("n") >= FEWEST_QUERIES, pl.col("height") < TOWN_DEGREES)
        return towns.select("town", "n")

    def _n_naming(self, positions: pl.Series, towns: pl.DataFrame) -> pl.Series:
        """For each town, how many of these rows name it."""
        texts = self._texts(positions)
        texts = texts.filter(texts.str.contains_any(towns["town"].to_list()))
        counts = self._split(texts.to_frame("text")).group_by("town").len()
        counted = towns.join(counts, "town", "left", maintain_order="left")
        return counted["len"].fill_null(0).cast(pl.Int64)


def ranked(named: pl.DataFrame, positions: pl.Series) -> pl.DataFrame:
    """The towns of these rows, most rows first. `named` is from `TownNames.unmatched`."""
    rows = named.lazy().filter(pl.col("index").is_in(positions.implode()))
    towns = rows.group_by("town").agg(
        n_rows=pl.len().cast(pl.Int64),
        n_points=n_sites([TRUE]),
        town_lat=pl.col(TRUE.lat).quantile(0.5, "lower"),
        town_lon=pl.col(TRUE.lon).quantile(0.5, "lower"),
    )
    return towns.sort("n_rows", "town", descending=[True, False]).collect()


def notice(towns: pl.DataFrame, column: str | None) -> Notice:
    """The phrase that names the first of the `ranked` towns, which were read from this column."""
    parts = [
        Notice(
            "town",
            "{town} ({rows})",
            town=Quote(town, "one town", column, n_points),
            rows=Count(n_rows, "row"),
        )
        for town, n_rows, n_points in towns["town", "n_rows", "n_points"].head(TOWNS_NAMED).rows()
    ]
    if len(towns) > len(parts):
        parts.append(Notice("more_towns", "{n}", n=Count(len(towns) - len(parts), "more town")))
    *first, last = parts
    if not first:
        return Notice("unmatched", "lie in one area, where {last} goes unmatched", last=last)
    return Notice(
        "unmatched",
        "lie in one area, where {first} and {last} go unmatched",
        first=Listed(first),
        last=last,
    )


def _city_column(rows: pl.DataFrame, columns: InputColumns) -> str | None:
    """The first column that names the town asked for.

    A column that is blank on every abstention is the geocoder's answer, and is passed over.
    """
    for name in columns.types:
        is_text = columns.types[name] == pl.String
        tells = is_abstained & (pl.col(INPUT + name).cast(pl.String) != "")
        if is_town_name(name) and is_text and rows.select(tells.any()).item():
            return name
    return None
