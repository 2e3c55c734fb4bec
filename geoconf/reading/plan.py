"""`ReadPlan`: the one record of how an input is read. `planning` makes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from geoconf.model.fields import RESOLVED, TRUE
from geoconf.reading import dialects
from geoconf.reading.containers.table import Table
from geoconf.reading.dialects import Dialect
from geoconf.reading.points import Point
from geoconf.reading.status import StatusColumns


@dataclass(frozen=True)
class Join:
    """A truth file or gazetteer that is joined to the input."""

    name: str
    paths: tuple[Path, ...]
    # Its column that is matched with the input's id or place id.
    key: str
    point: Point


@dataclass(frozen=True)
class ReadPlan:
    """Every decision about how one input is read.

    `plan_input` makes it from the column names and a sample of the cells. Each later step follows
    it, so all batches are read alike, and `inspect` shows it. It holds no cells and no open file,
    so results can keep it and a cluster's workers can be sent it.
    """

    # The container: the input as the user named it, and its format in words.
    name: str
    form: str
    paths: tuple[Path, ...]
    layers: tuple[str, ...]
    # The CRS that the file states for each geometry, or None.
    geometries: Mapping[str, str | None]
    columns: tuple[str, ...]

    # The geocoder that wrote it, and the columns in which it reports failures.
    dialect: Dialect = dialects.PLAIN
    status: StatusColumns = field(default_factory=StatusColumns)
    # The column for each role, apart from the coordinates.
    roles: Mapping[str, str] = field(default_factory=dict)
    # Every spelling of the place id's column. A dump that spans two releases has two.
    place_id_columns: tuple[str, ...] = ()
    # Whether several lines may be ranked candidates for one query.
    is_ranked: bool = False

    # The input's own points, each with its CRS. None where it has no such point.
    true: Point | None = None
    resolved: Point | None = None
    # Whether the true point was taken only because no other point was left.
    true_is_leftover: bool = False
    # The share of sampled rows whose true point equals the pin, if that suggests a copy.
    copied_share: float | None = None
    # Points that were given no role, and may be offered as the truth.
    spare: tuple[Point, ...] = ()

    # The locale of every row. If None, it comes from a column of the input or of the truth file.
    locale: str | None = None
    # A country column taken as the locale by its name alone, to be checked after the joins.
    unproven_locale: str | None = None

    truth: Join | None = None
    gazetteer: Join | None = None

    @classmethod
    def of_container(cls, table: Table) -> Self:
        """Start a plan with what the container says, before any column has a role."""
        return cls(
            name=table.name,
            form=table.form,
            paths=tuple(table.paths),
            layers=tuple(table.layers),
            geometries=dict(table.geometries),
            columns=tuple(table.columns),
        )

    @property
    def all_roles(self) -> dict[str, str]:
        """The column for each role, including those of the coordinates, such as `true_lat`."""
        roles = dict(self.roles)
        for fields, point in ((TRUE, self.true), (RESOLVED, self.resolved)):
            if point:
                roles[fields.lat] = point.lat
                roles[fields.lon] = point.lon
        return roles

    @property
    def crs(self) -> str | None:
        """The CRS that the user gave with `--crs`, if any point is converted from it."""
        points = [self.true, self.resolved]
        points += [join.point for join in (self.truth, self.gazetteer) if join]
        return next((point.crs for point in points if point and point.crs), None)

    @property
    def pin_source(self) -> str:
        """Where the pins come from, in words."""
        if self.gazetteer is None:
            return str(self.resolved)
        if self.resolved:
            return f"{self.resolved} (only further columns come from {self.gazetteer.name})"
        return f"by {self.roles['place_id']} from {self.gazetteer.name}"

    @property
    def truth_source(self) -> str:
        """Where the true points come from, in words."""
        if self.truth is None:
            return str(self.true or "none")
        key = self.roles.get("id", "each row's content")
        return f"{self.truth.point} of {self.truth.name} by {key}"

    def describe(self, pin_source: str | None = None) -> str:
        """Return the plan as the one line that each run prints. `pin_source` overrides its own."""
        form = f"{self.form}, {self.dialect.name} output" if self.dialect.name else self.form
        locale = self.locale or "from " + self.roles.get("locale", "the truth file")
        caution = ""
        if self.copied_share:
            caution = (
                f"The true point is the same as the pin in about {self.copied_share:.0%} of rows, "
                "so the radii may be far too small. "
            )
        return (
            f"{caution}Read {self.name} as {form}: resolved point {pin_source or self.pin_source}; "
            f"true point {self.truth_source}; locale {locale}."
        )
