"""Choose the id columns of a join, and match ids that a spreadsheet has altered."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.errors import GeoconfError, listed
from geoconf.geodesy.earth import SPHERE
from geoconf.model import headings
from geoconf.model.cells import as_text, replaced
from geoconf.model.fields import INPUT, RESOLVED, TRUE
from geoconf.model.notice import Notice, Words
from geoconf.model.observations import PARTNER
from geoconf.options import Reading
from geoconf.reading.containers.table import QUERY, Table

# Separates a key from what qualifies it, such as its country.
QUALIFIER = "\x1f"
LEADING_ZEROS = rf"(^|{QUALIFIER})0+(\d+)$"


ROW_NO = "row_no"
POSTAL_NAMES = ("postal_code", "postcode", "zip", "zip_code")
GAZETTEER_ID_NAMES = (*headings.ROLE_NAMES["place_id"], "id", "gid", "geoid", "code", *POSTAL_NAMES)
ID_WORDS = frozenset({"id", "uid", "uuid", "key"})

SHUFFLES = 5
FEWEST_PINS = 15
# An unrelated true point is the nearer one half of the time.
LEAST_SHARE_NEARER = 0.65
# A join with a better name is kept, unless it has less than this share of another's support.
NEARLY = 0.8
# Or unless the other is the nearer this many times as often, on the lines where they differ.
CLEAR_LEAD = 3


class Keys:
    """An index of a truth file's or gazetteer's keys, which forgives lost leading zeros.

    >>> Keys(pl.Series(["01001", "07", "007"])).find(pl.Series(["1001", "07", "7"])).to_list()
    ['01001', '07', None]
    >>> Keys(pl.Series(["1001"])).find(pl.Series(["01001"])).to_list()
    ['1001']
    """

    def __init__(self, keys: pl.Series) -> None:
        known = keys.drop_nulls().unique().alias("key")
        padded = known.filter(known.str.contains(LEADING_ZEROS))
        self._keeps_zeros = len(padded) > 0
        exact = pl.DataFrame({"spelling": known, "key": known})
        bare = pl.DataFrame({"spelling": without_zeros(padded), "key": padded})
        bare = bare.unique("spelling", keep="none").join(exact, on="spelling", how="anti")
        self._spellings = pl.concat([exact, bare])

    def find(self, ids: pl.Series) -> pl.Series:
        """Return the key that each id stands for, or null if none or several fit."""
        if not self._keeps_zeros:
            ids = without_zeros(ids)
        asked = ids.to_frame("spelling")
        return asked.join(self._spellings, on="spelling", how="left", maintain_order="left")["key"]


def without_zeros(ids: pl.Series) -> pl.Series:
    """Strip the leading zeros from ids that are whole numbers."""
    return replaced(ids, LEADING_ZEROS, "${1}${2}")


def usual_id_columns(table: Table) -> list[str]:
    """The columns that have one of the usual names of a row's id."""
    return headings.all_named(table.columns, headings.ROLE_NAMES["id"])


def with_row_numbers(table: Table, reading: Reading) -> Table:
    """With `--column id=row_no`, number the queries from 1, unless the table has such a column."""
    if reading.columns.get("id") != ROW_NO or ROW_NO in table.columns:
        return table
    cells = pl.concat(table.every_batch(), how="diagonal_relaxed")
    position = pl.col(QUERY) if QUERY in cells.columns else pl.int_range(pl.len())
    numbered = cells.with_columns((position + 1).alias(INPUT + ROW_NO))
    return replace(table, first=numbered, stream=None, parts=(), is_numbered=True)


def numbered_truth(truth: Table, reading: Reading) -> Table:
    """Number a truth file as `with_row_numbers` does, unless its ids are those numbers already."""
    numbered = with_row_numbers(truth, reading)
    if reading.columns.get("truth_id") == ROW_NO:
        return numbered
    if not numbered.is_numbered or "truth_id" in reading.columns:
        return truth
    numbers = as_text(numbered.first[INPUT + ROW_NO]).sort()
    for name in usual_id_columns(truth):
        if as_text(numbered.first[INPUT + name]).sort().equals(numbers):
            return truth
    return numbered


def check_counts_agree(table: Table, truth_name: str, n_true_points: int) -> None:
    """Refuse a join by order unless the truth file has a row for each query of a numbered table."""
    n_queries = table.first[INPUT + ROW_NO].n_unique()
    if n_queries != n_true_points:
        raise GeoconfError(
            f"{table.name} has {n_queries:,} queries and {truth_name} has {n_true_points:,} rows, so "
            "they cannot be joined by order. Geocode any failed page again, and keep one row of "
            "truth for each query, blank where its point is not known."
        )


def truth_id_columns(truth: Table, reading: Reading) -> list[str]:
    """Return the truth file's columns that could be its id, the likeliest first."""
    if "truth_id" in reading.columns:
        name = reading.columns["truth_id"]
        return [headings.column_named(truth.columns, name, "--column", truth.name)]
    as_in_the_input = headings.all_named(truth.columns, [reading.columns.get("id", "")])
    columns = as_in_the_input or usual_id_columns(truth) + list(filter(_ends_in_id, truth.columns))
    if not columns:
        raise _lacks(truth, "id column to join on. Name it with --column truth_id=NAME.")
    return list(dict.fromkeys(columns + _columns_that_never_repeat(truth)))


def _columns_that_never_repeat(table: Table) -> list[str]:
    """Return the columns that are mostly filled, unique and not decimals, whatever their names."""
    columns = []
    for name in table.columns:
        cells = as_text(table.sample[INPUT + name]).drop_nulls()
        is_filled = 2 * len(cells) > len(table.sample)
        if is_filled and cells.is_unique().all() and not cells.str.contains(r"\d[.,]\d").any():
            columns.append(name)
    return columns


def joins_to_try(
    table: Table, roles: dict[str, str], truth_ids: list[str], reading: Reading
) -> list[tuple[str, str]]:
    """Return pairs of an input's column and a truth file's column, the likeliest join first."""
    own = [roles["id"]] if "id" in roles else []
    named_ids = _named_as_ids(truth_ids, reading)
    if "id" in reading.columns:
        return list(product(own, named_ids))
    # A place id tells where the pin is, not which query it answers.
    columns = [name for name in table.columns if name != roles.get("place_id")]
    shared: list[tuple[str, str]] = []
    for truth_id in truth_ids:
        shared += product(headings.all_named(columns, [truth_id]), [truth_id])
    shared.sort(key=_naming_order)
    others = product(own + usual_id_columns(table), named_ids)
    pairs = list(dict.fromkeys([*shared, *others]))
    return sorted(pairs, key=lambda pair: pair[1] not in named_ids)


def _named_as_ids(truth_ids: list[str], reading: Reading) -> list[str]:
    """Keep the columns that are named as ids, and drop those that are merely unique."""
    if "truth_id" in reading.columns:
        return truth_ids
    as_in_the_input = headings.all_named(truth_ids, [reading.columns.get("id", "")])
    usual = headings.all_named(truth_ids, headings.ROLE_NAMES["id"])
    return as_in_the_input or [name for name in truth_ids if name in usual or _ends_in_id(name)]


def _ends_in_id(column: str) -> bool:
    return not ID_WORDS.isdisjoint(headings.words(column)[-1:])


def _naming_order(pair: tuple[str, str]) -> tuple[bool, bool]:
    """Sort the usual id names first. Plain `id` is the last of them, as tools use it for a
    counter.
    """
    column, _ = pair
    is_usual = headings.first_named([column], headings.ROLE_NAMES["id"]) is not None
    return not is_usual, headings.squashed(column) == "id"


def gazetteer_id_column(gazetteer: Table, reading: Reading) -> str:
    """Return the gazetteer's column of place ids, or refuse it if it has none."""
    as_in_the_input = reading.columns.get("place_id", "")
    column = headings.first_named(gazetteer.columns, (as_in_the_input, *GAZETTEER_ID_NAMES))
    if column is None:
        raise _lacks(gazetteer, "id column. Call it id or place_id.")
    return column


def no_id_for_truth(table: Table, truth_name: str) -> GeoconfError:
    """Return the error for an input that has no id by which to join a truth file."""
    return _lacks(
        table,
        f"id column to join {truth_name} on. Name it with --column id=NAME, or pass "
        "--column id=row_no --column truth_id=row_no if both files have the same rows in the same order.",
    )


def require_place_id(table: Table, roles: dict[str, str]) -> None:
    """Refuse an input that has no place ids to look up in the gazetteer."""
    if "place_id" not in roles:
        raise _lacks(
            table,
            "column of place ids to look up in the gazetteer. Name it with --column place_id=NAME.",
        )


def _lacks(table: Table, what: str) -> GeoconfError:
    return GeoconfError(f"{table.name} has no {what} It has: {listed(table.columns, 40)}.")


@dataclass(frozen=True, eq=False)
class JoinTrial:
    """How well one pair of id columns joins a sample of the input to the truth file.

    A sound join puts each pin nearer to its own true point than to a shuffled one. This is a
    heuristic in the manner of a permutation test, tried in tests/reading/joins/test_truth.py.
    """

    n_matched: int
    n_pins: int
    # How often a pin is nearer to its own true point than to another row's.
    share_nearer: float
    # From each line's pin to its true point; NaN where it lacks either.
    metres: Floats

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        """Measure the join on rows that it has given their true points."""
        points = rows.select(PARTNER, *RESOLVED, *TRUE).drop_nulls()
        # An id's later candidates say nothing of the join, and may all lie far off.
        metres = SPHERE.distance(*_coordinates(points))
        points = points[np.argsort(metres)].unique(PARTNER, keep="first").sort(PARTNER)
        n_matched = rows[PARTNER].drop_nulls().n_unique()
        n_pins = points.n_unique(list(RESOLVED))
        of_each_line = SPHERE.distance(*_coordinates(rows))
        return cls(n_matched, n_pins, _share_nearer(points), of_each_line)

    def corrects(self, other: Self) -> bool:
        """Whether this join matches as many rows as `other`, and is mostly nearer where they
        differ.
        """
        n_nearer = int(np.sum(self.metres < other.metres))
        n_farther = int(np.sum(self.metres > other.metres))
        # A code that the geocoder returned leads nearer too, but its mistakes leave true points unused.
        return n_nearer > CLEAR_LEAD * n_farther and self.n_matched >= other.n_matched

    @property
    def support(self) -> float:
        """The number of matched rows, times the share that are nearer than a shuffle."""
        return self.n_matched * self.share_nearer

    def check(self, own_id: str, truth_id: str, is_users_choice: bool) -> list[Notice]:
        """If the join does no better than a shuffle, refuse it, or give a notice if the user chose it."""
        if self.n_pins < FEWEST_PINS or self.share_nearer >= LEAST_SHARE_NEARER:
            return []
        notice = Notice(
            "join_like_shuffle",
            "Joining the input's {own_id} to the truth file's {truth_id} puts pins hardly nearer to "
            "their true points than a shuffle does, so the two ids may count different things.",
            own_id=Words(own_id),
            truth_id=Words(truth_id),
        )
        if is_users_choice:
            return [notice]
        raise GeoconfError(
            f"{notice} Name the columns to join on with --column id=NAME --column truth_id=NAME."
        )


def best_trial(trials: list[JoinTrial]) -> int:
    """Return the position of the join to use.

    It is the first whose support is near the highest, unless a later one of those corrects it.
    """
    enough = NEARLY * max(trial.support for trial in trials)
    chosen, *rivals = [at for at, trial in enumerate(trials) if trial.support >= enough]
    for rival in rivals:
        if trials[rival].corrects(trials[chosen]):
            chosen = rival
    return chosen


def _coordinates(points: pl.DataFrame) -> list[Floats]:
    return [points[name].to_numpy() for name in (*RESOLVED, *TRUE)]


def _share_nearer(points: pl.DataFrame) -> float:
    lat, lon, true_lat, true_lon = _coordinates(points)
    joined = SPHERE.distance(lat, lon, true_lat, true_lon)
    random = np.random.default_rng(0)
    # Each starts at 1, so that a few rows leave the share near a half.
    nearer, farther = 1, 1
    for _ in range(SHUFFLES):
        order = random.permutation(len(points))
        shuffled = SPHERE.distance(lat, lon, true_lat[order], true_lon[order])
        # Between rows that share a pin, a shuffle changes nothing that could be seen.
        has_other_pin = (lat != lat[order]) | (lon != lon[order])
        nearer += int(np.sum(has_other_pin & (joined < shuffled)))
        farther += int(np.sum(has_other_pin & (joined > shuffled)))
    return nearer / (nearer + farther)
