"""How a geocoder's output is described.

A name may list alternatives with `|`. A geometry counts as the columns NAME_lat and NAME_lon.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from geoconf.model.fields import Reason


@dataclass(frozen=True)
class Dialect:
    """How one geocoder names its columns and reports its failures."""

    name: str
    # Columns that identify it. Without any, it only lends its name to a file whose point matches.
    signature: tuple[str, ...] = ()
    resolved: tuple[str, str] | None = None
    true: tuple[str, str] | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    status: str = ""
    # None means placed. Any status that is not listed is a service error.
    statuses: Mapping[str, Reason | None] = field(default_factory=dict)
    no_match_if_blank: str = ""
    error_if_given: str = ""
    # Its own columns that look like the user's locale or true point.
    returns: tuple[str, ...] = ()
    from_truth: tuple[str, ...] = ()
    # Beside the status, columns that only restate how a row went.
    outcomes: tuple[str, ...] = ()


# For a table that no known geocoder wrote.
PLAIN = Dialect("")
GEOMETRY = ("geometry_lat", "geometry_lon")
