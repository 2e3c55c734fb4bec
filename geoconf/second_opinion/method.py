"""How a second opinion changes the method: the groups that it adds, and what `apply` then needs."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.fields import SECOND
from geoconf.options import Method

FLAG = "--second-opinion"
ANSWERED = "second opinion"
UNANSWERED = "no second opinion"

# The last part of a row's group name.
opinion_group = (
    pl.when(pl.col(SECOND.lat).is_null()).then(pl.lit(UNANSWERED)).otherwise(pl.lit(ANSWERED))
)


def grouped_by(method: Method) -> tuple[str, ...]:
    """Return the names of all that divides a locale by value, as a sampling design records them."""
    return (*method.by, ANSWERED) if method.second_opinion else method.by


def require_as_audited(method: Method, is_given: bool) -> None:
    """Refuse to apply radii unless they are given a second opinion just when their audit was."""
    if method.second_opinion and not is_given:
        raise GeoconfError(
            "These radii were calibrated with a second opinion, and guarantee nothing without it. "
            f"Give the same second geocoder's output for these rows with {FLAG} INPUT."
        )
    if is_given and not method.second_opinion:
        raise GeoconfError(
            f"These radii were calibrated without {FLAG}. Leave it out, or audit again with it."
        )
