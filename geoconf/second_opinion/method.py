"""How a second opinion changes the method: the groups that it adds, and what `apply` then needs."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class _WithSecondOpinion(Method):
    @property
    def grouped(self) -> bool:
        """Always, since rows with and without a second pin are calibrated apart."""
        return True


def with_second_opinion(method: Method) -> Method:
    """Return the method for rows that have a second opinion."""
    return _WithSecondOpinion(**vars(method))


def has_second_opinion(method: Method) -> bool:
    """Return whether the method came from `with_second_opinion`."""
    return isinstance(method, _WithSecondOpinion)


def grouped_by(method: Method) -> tuple[str, ...]:
    """Return the names of all that divides a locale by value, as a sampling design records them."""
    return (*method.by, ANSWERED) if has_second_opinion(method) else method.by


def require_as_audited(method: Method, is_given: bool) -> None:
    """Refuse to apply radii unless they are given a second opinion just when their audit was."""
    if has_second_opinion(method) and not is_given:
        raise GeoconfError(
            "These radii were calibrated with a second opinion, and guarantee nothing without it. "
            f"Give the same second geocoder's output for these rows with {FLAG} INPUT."
        )
    if is_given and not has_second_opinion(method):
        raise GeoconfError(
            f"These radii were calibrated without {FLAG}. Leave it out, or audit again with it."
        )
