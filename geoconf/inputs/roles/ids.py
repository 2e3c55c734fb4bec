"""Which column identifies a row, in an input and in the files that are joined to it."""

from itertools import product

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers.table import Table
from geoconf.inputs.roles.clues import Clues
from geoconf.options import Reading
from geoconf.table import headings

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
    return list(dict.fromkeys(columns))


def joins_to_try(
    table: Table, roles: dict[str, str], truth_ids: list[str], reading: Reading
) -> list[tuple[str, str]]:
    """Pairs of an input's column and a truth file's, the best named first."""
    own = [roles["id"]] if "id" in roles else []
    if "id" in reading.columns:
        return list(product(own, truth_ids))
    # A place id tells where the pin is, not which query it answers.
    columns = [name for name in table.columns if name != roles.get("place_id")]
    shared: list[tuple[str, str]] = []
    for truth_id in truth_ids:
        shared += product(headings.all_named(columns, [truth_id]), [truth_id])
    shared.sort(key=_naming_order)
    others = product(own + usual_id_columns(table), truth_ids)
    return list(dict.fromkeys([*shared, *others]))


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


def require_id_for_ranks(table: Table, roles: dict[str, str]) -> None:
    """Ranked lines are folded by their id."""
    if "rank" in roles and "id" not in roles:
        raise GeoconfError(
            f"{table.name}: ranked candidates share an id. Name it with --column id=NAME."
        )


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
