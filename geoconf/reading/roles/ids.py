"""Which column identifies a row, in an input and in the files that are joined to it."""

from itertools import product

from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.options import Reading
from geoconf.reading.containers.table import Table
from geoconf.reading.roles.clues import Clues

POSTAL_NAMES = ("postal_code", "postcode", "zip", "zip_code")
GAZETTEER_ID_NAMES = (*headings.ROLE_NAMES["place_id"], "id", "gid", "geoid", "code", *POSTAL_NAMES)
ID_WORDS = frozenset({"id", "uid", "uuid", "key"})


def id_column(clues: Clues) -> str | None:
    """The user's own id outranks one that the geocoder added."""
    return clues.by_user("id") or clues.by_heading("id") or clues.by_geocoder("id")


def usual_id_columns(table: Table) -> list[str]:
    """The columns that have one of the usual names of a row's id."""
    return headings.all_named(table.columns, headings.ROLE_NAMES["id"])


def truth_id_columns(truth: Table, reading: Reading) -> list[str]:
    """The columns that could be the truth file's side of the join, the likeliest first."""
    if "truth_id" in reading.columns:
        name = reading.columns["truth_id"]
        return [headings.column_named(truth.columns, name, "--column", truth.name)]
    as_in_the_input = headings.all_named(truth.columns, [reading.columns.get("id", "")])
    columns = as_in_the_input or usual_id_columns(truth) + list(filter(_ends_in_id, truth.columns))
    if not columns:
        raise _lacks(truth, "id column to join on. Name it with --column truth_id=NAME.")
    return list(dict.fromkeys(columns + _columns_that_never_repeat(truth)))


def _columns_that_never_repeat(table: Table) -> list[str]:
    """Codes under any name, which serve as the key if the input has the same column."""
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
    """Pairs of an input's column and a truth file's, the best named first."""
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
    """Less the columns that only never repeat."""
    if "truth_id" in reading.columns:
        return truth_ids
    as_in_the_input = headings.all_named(truth_ids, [reading.columns.get("id", "")])
    usual = headings.all_named(truth_ids, headings.ROLE_NAMES["id"])
    return as_in_the_input or [name for name in truth_ids if name in usual or _ends_in_id(name)]


def _ends_in_id(column: str) -> bool:
    return not ID_WORDS.isdisjoint(headings.words(column)[-1:])


def _naming_order(pair: tuple[str, str]) -> tuple[bool, bool]:
    """The usual names first, and of those plain `id` last, as tools call their own counter that."""
    column, _ = pair
    is_usual = headings.first_named([column], headings.ROLE_NAMES["id"]) is not None
    return not is_usual, headings.squashed(column) == "id"


def gazetteer_id_column(gazetteer: Table, reading: Reading) -> str:
    """The gazetteer's side of the join."""
    as_in_the_input = reading.columns.get("place_id", "")
    column = headings.first_named(gazetteer.columns, (as_in_the_input, *GAZETTEER_ID_NAMES))
    if column is None:
        raise _lacks(gazetteer, "id column. Call it id or place_id.")
    return column


def no_id_for_truth(table: Table, truth_name: str) -> GeoconfError:
    """The refusal of an input that has nothing to join a truth file by."""
    return _lacks(table, f"id column to join {truth_name} on. Name it with --column id=NAME.")


def require_place_id(table: Table, roles: dict[str, str]) -> None:
    """A gazetteer is joined by place id."""
    if "place_id" not in roles:
        raise _lacks(
            table,
            "column of place ids to look up in the gazetteer. Name it with --column place_id=NAME.",
        )


def _lacks(table: Table, what: str) -> GeoconfError:
    return GeoconfError(f"{table.name} has no {what} It has: {listed(table.columns, 40)}.")
