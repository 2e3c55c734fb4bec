"""What one run's shared files may show, given its columns, its points and the sender's flags."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.errors import listed
from geoconf.findings.finding import Finding
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE
from geoconf.model.notice import OWNER, Datum, File, Notice, Quote
from geoconf.model.report import Report
from geoconf.reading.read import Provenance
from geoconf.sharing.aliases import aliases, locale_aliases
from geoconf.sharing.audience import Recipient
from geoconf.sharing.columns import columns_named, columns_with_roles, shareable_columns
from geoconf.sharing.threshold import FEWEST, common_names

# Their columns are never recommended for --map-columns.
POSITION_ROLES = (*RESOLVED, *TRUE, "resolved_point", "true_point")


@dataclass(frozen=True, kw_only=True, eq=False)
class Sharing(Recipient):
    """The recipient of the files of one audit, apply or sweep."""

    source: Provenance
    # From `distinct_points`.
    points: pl.DataFrame
    # The columns in --map-columns.
    asked: frozenset[str]
    # The columns that the groups' names are made of.
    grouping: frozenset[str] = frozenset()
    # Whether the page draws every row at its exact point.
    shows_rows: bool = False

    @classmethod
    def of(
        cls,
        source: Provenance,
        points: pl.DataFrame,
        map_columns: Iterable[str] = (),
        anonymous: bool = False,
    ) -> Self:
        """Decide which columns and locales may be shown. No group is, until `with_groups` is called."""
        asked = columns_named(source, map_columns, "--map-columns")
        common = common_names(points, "locale")
        return cls(
            source=source,
            points=points,
            asked=asked,
            anonymous=anonymous,
            columns=asked | shareable_columns(source, anonymous),
            locales=locale_aliases(points["locale"], common, source.input_names),
        )

    def with_roles_shown(self, *roles: str) -> Self:
        """Adapt to a page that shows every row with these roles, its locale, its tier and --map-columns.

        Call it before `with_groups`.
        """
        shown = self.asked | columns_with_roles(self.source, [*roles, "locale", "tier"])
        return replace(self, row_columns=shown, shows_rows=True)

    def with_groups(self, fitted: Fitted, groups: pl.DataFrame) -> Self:
        """Decide what each locale and group is called: those in `groups`, and those of the calibration."""
        present = groups.select(GROUP_KEY).sort(GROUP_KEY)
        locales, names = pl.concat([fitted.groups.select(GROUP_KEY), present])
        binned = [binning.column for binning in fitted.method.bins]
        grouping = columns_named(self.source, [*fitted.method.by, *binned], "--by")
        shown_locales = common_names(self.points, "locale", fitted)
        if self.shows_rows:
            shown_locales = frozenset(locales)
        shown_groups: frozenset[str] = frozenset()
        if grouping <= self.row_columns:
            shown_groups = frozenset(names)
        elif grouping <= self.columns | self.row_columns:
            shown_groups = common_names(self.points, "group_name", fitted)
        return replace(
            self,
            grouping=grouping,
            locales=locale_aliases(locales, shown_locales, self.source.input_names),
            groups=aliases(names, shown_groups, "group"),
        )

    def sentence(self, finding: Finding) -> str:
        """Return a finding as it may be sent on."""
        return finding.notice.text(self)

    def disclosure(self, report: Report) -> list[str]:
        """Tell the sender what is withheld from this report, and how to show it. Empty if nothing is."""
        positions = columns_with_roles(self.source, POSITION_ROLES)
        hidden_groups = self.grouping - self.columns
        columns = set(hidden_groups - positions)
        details = {"positions"} if hidden_groups & positions else set()
        recorder = _Recorder(self)
        for message in [*report.findings, *report.notices, *report.failures]:
            if isinstance(message, Notice):
                message.text(recorder)
            else:
                details.add("some notes")
        rare = f"names with under {FEWEST} distinct points"
        for value in recorder.withheld:
            if isinstance(value, File):
                details.add("input paths")
            elif isinstance(value, Quote) and value.column in positions:
                details.add("positions")
            elif isinstance(value, Quote) and value.column and value.n_points < FEWEST:
                details.add(rare)
            elif isinstance(value, Quote) and value.column in self.source.columns.types:
                columns.add(value.column)
            elif isinstance(value, Quote):
                details.add("quoted ids and cells")
        names = list(self.locales.items())
        if self.grouping <= self.columns:
            names += self.groups.items()
        if any(name != called for name, called in names):
            details.add(rare)
        return self._disclosure_text(columns, details)

    def _disclosure_text(self, columns: set[str], details: set[str]) -> list[str]:
        parts = sorted(details)
        cure = "summary.json has it all."
        if columns:
            parts.insert(0, f"the values of {listed(sorted(columns))}")
        # Whoever asked for an anonymous file is not to be talked into naming private columns in it.
        if columns and not self.anonymous:
            argument = shlex.quote(",".join(sorted(columns | self.asked)))
            cure = f"To name the values, pass --map-columns {argument}; {cure}"
        if not parts:
            return []
        return [f"Withheld from summary.md or the map: {'; '.join(parts)}. {cure}"]


@dataclass(frozen=True)
class _Recorder:
    """An audience that lists the values that a recipient is not shown."""

    recipient: Recipient
    withheld: list[Datum] = field(default_factory=list)

    def show(self, value: Datum) -> str:
        shown = self.recipient.show(value)
        if shown != OWNER.show(value):
            self.withheld.append(value)
        return shown
