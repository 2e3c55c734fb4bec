"""Which column identifies a row, in an input and in the files that are joined to it."""

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers.table import Table
from geoconf.inputs.roles.clues import Clues
from geoconf.options import Reading
from geoconf.table import headings

GAZETTEER_ID_NAMES = (*headings.ROLE_NAMES["place_id"], "id", "gid", "geoid", "code")


def id_column(clues: Clues) -> str | None:
    """The user's own id outranks one that the geocoder added."""
    return clues.by_user("id") or clues.by_heading("id") or clues.by_geocoder("id")


def truth_id_column(truth: Table, reading: Reading) -> str:
    """The truth file's side of the join."""
    if "truth_id" in reading.columns:
        return headings.column_named(
            truth.columns, reading.columns["truth_id"], "--column", truth.name
        )
    as_in_the_input = reading.columns.get("id", "")
    column = headings.first_named(truth.columns, (as_in_the_input, *headings.ROLE_NAMES["id"]))
    if column is None:
        raise _lacks(truth, "id column to join on. Name it with --column truth_id=NAME.")
    return column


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


def require_id_for_truth(table: Table, roles: dict[str, str], truth_name: str) -> None:
    """A truth file is joined by id."""
    if "id" not in roles:
        raise _lacks(table, f"id column to join {truth_name} on. Name it with --column id=NAME.")


def require_place_id(table: Table, roles: dict[str, str]) -> None:
    """A gazetteer is joined by place id."""
    if "place_id" not in roles:
        raise _lacks(
            table,
            "column of place ids to look up in the gazetteer. Name it with --column place_id=NAME.",
        )


def _lacks(table: Table, what: str) -> GeoconfError:
    return GeoconfError(f"{table.name} has no {what} It has: {listed(table.columns, 40)}.")
