"""The one rule for files that are sent on.

They name the values of place-like columns, of the geocoder's and of those in `--map-columns`, and withhold the rest.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.findings.finding import Finding
from geoconf.findings.kinds import Kind
from geoconf.model.fields import GROUP_KEY
from geoconf.model.notice import Message
from geoconf.model.report import Report
from geoconf.reading.read import Provenance
from geoconf.sharing.aliases import NO_ALIASES, Aliases, aliases_of
from geoconf.sharing.naming import Naming, found, holds_emails, naming_of, playing
from geoconf.sharing.scrubbing import scrubbed
from geoconf.sharing.withheld import Told

ABOUT_GROUPS = (Kind.STARVED, Kind.LOOSELY_KNOWN)


@dataclass(frozen=True)
class Sharing:
    """What one file may say of the rows from this source."""

    source: Provenance
    naming: Naming
    # Whether the sender asked for a column of email addresses.
    shows_emails: bool
    aliases: Aliases = NO_ALIASES

    @classmethod
    def of(cls, source: Provenance, map_columns: Iterable[str] = ()) -> Self:
        """For a file that shows no groups; `with_groups` makes it fit for one that does."""
        asked = found(source, map_columns, "--map-columns")
        return cls(source, naming_of(source, asked), _any_emails(source, asked))

    def with_roles_shown(self, *roles: str) -> Self:
        """For a page that shows these on every row anyway. It comes before `with_groups`."""
        asked = self.naming.asked | playing(self.source, roles)
        naming = replace(self.naming, asked=asked)
        return replace(self, naming=naming, shows_emails=_any_emails(self.source, asked))

    def with_groups(self, fitted: Fitted, groups: pl.DataFrame) -> Self:
        """With numbers for the locales and groups, these and the calibration's, whose names may not be shown."""
        calibrated = fitted.groups.select(GROUP_KEY)
        present = groups.select(GROUP_KEY).sort(GROUP_KEY)
        known = pl.concat([calibrated, present])
        binned = [binning.column for binning in fitted.method.bins]
        grouping = found(self.source, [*fitted.method.by, *binned], "--by")
        aliases = aliases_of(known, grouping, self.naming, self.source.input_names)
        return replace(self, aliases=aliases)

    @property
    def names_places(self) -> bool:
        """False where the geocoder's `place` is really the address."""
        return self.naming.names_places

    def locale(self, name: str) -> str:
        """A locale as it is shown."""
        return self.aliases.locale(name)

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table with its `locale` and any `group_name` as they are shown."""
        return self.aliases.in_table(table)

    def sentence(self, finding: Finding) -> str:
        """A finding as it may be sent on."""
        return self._finding(finding).text

    def report(self, report: Report, findings: Collection[Finding] = ()) -> Report:
        """The report as it may be sent on, with these findings in place of its own."""
        return replace(
            report,
            lines=[self.aliases.in_line(line) for line in report.lines],
            annex=self.report(report.annex) if report.annex else None,
            findings=[f"{self.sentence(finding)} {finding.advice}" for finding in findings],
            notices=[self._message(notice).text for notice in report.notices],
            failures=[self._message(failure).text for failure in report.failures],
        )

    def note_on(
        self, report: Report, findings: Collection[Finding], anonymous: bool = False
    ) -> list[str]:
        """For the sender: what `report` withholds of these, and how to show it."""
        withheld = self.aliases.withheld
        for finding in findings:
            withheld += self._finding(finding).withheld
        for message in [*report.notices, *report.failures]:
            withheld += self._message(message).withheld
        return withheld.note(self.naming.asked, anonymous)

    def _finding(self, finding: Finding) -> Told:
        if finding.kind in ABOUT_GROUPS:
            return self._message(finding.sentence)
        text, withheld = self.naming.sentence(finding)
        return Told(self.aliases.with_locales_renamed(text), withheld)

    def _message(self, message: Message) -> Told:
        if not isinstance(message, str):
            message = str(message)
        return scrubbed(message, self.aliases, self.source, self.shows_emails)


def _any_emails(source: Provenance, columns: Iterable[str]) -> bool:
    return any(holds_emails(source.sample(column)) for column in columns)
