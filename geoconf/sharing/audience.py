"""The reader of a shared file, for whom notices, reports and tables are rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from geoconf.model.notice import OWNER, Count, Datum, File, Group, Locale, Message, Notice, Quote
from geoconf.model.report import Cell, Line, Report
from geoconf.sharing.threshold import FEWEST
from geoconf.units import counted

ANONYMOUS_TITLE = "Anonymous geocoder report"


@dataclass(frozen=True, kw_only=True)
class Recipient:
    """The `Audience` of a shared file. It is shown only what these fields allow, so by default nothing.

    >>> home = Quote("Elm Close", otherwise="one place", column="place", n_points=1)
    >>> town = Quote("Ambridge", otherwise="one place", column="place", n_points=40)
    >>> [Recipient(columns=frozenset({"place"})).show(value) for value in (home, town)]
    ['one place', 'Ambridge']
    """

    # The input columns whose values are shown when enough points stand behind them.
    columns: frozenset[str] = frozenset()
    # The columns that the page shows for every row, so that no value of theirs needs withholding.
    row_columns: frozenset[str] = frozenset()
    # What each locale and group is called: its own name, or an alias.
    locales: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    # Whether small counts, small lines of tables and the input's file name are withheld too.
    anonymous: bool = False

    def show(self, value: Datum) -> str:
        """Return the value if it may be shared, and otherwise what stands in its place."""
        match value:
            case Locale():
                return self.locale(value.text)
            case Group():
                return self.groups.get(value.text, "a group")
            case File():
                return value.role
            case Quote():
                is_common = value.column in self.columns and value.n_points >= FEWEST
                is_shown = is_common or value.column in self.row_columns
                return value.text if is_shown else value.otherwise
            case Count():
                if self.anonymous and 0 < value.n < FEWEST:
                    return f"under {OWNER.show(replace(value, n=FEWEST))}"
                return OWNER.show(value)

    def locale(self, name: str) -> str:
        """Return what a locale is called."""
        return self.locales.get(name, "a locale")

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the table with its `locale` and any `group_name` as they are shown."""
        locale = pl.col("locale").replace_strict(self.locales, default=pl.lit("a locale"))
        group = pl.col("group_name").replace_strict(self.groups, default=pl.lit("a group"))
        return table.with_columns([locale, group] if "group_name" in table.columns else [locale])

    def texts(self, messages: Sequence[Message], noun: str = "note") -> list[str]:
        """Render the notices. Bare strings may hold anything, so they are only counted."""
        texts = [message.text(self) for message in messages if isinstance(message, Notice)]
        n_left_out = len(messages) - len(texts)
        if n_left_out:
            texts.append(
                f"Left out of this file: {counted(n_left_out, noun)} that could quote the input. "
                "The sender has the full text."
            )
        return texts

    def report(self, report: Report) -> Report:
        """Return a report on locales or groups as it may be sent on, and say in it if names are withheld.

        Its facts, key and headers are taken to be geoconf's own words, except for the values of notices.
        """
        table = self._table(report)
        facts = list(table.facts)
        pairs = zip(self._kept(report.lines), table.lines, strict=True)
        if any(line.cells[:2] != shown.cells[:2] for line, shown in pairs):
            facts.append("Some locale or group names are withheld; letters stand in for them.")
        return replace(
            table,
            title=ANONYMOUS_TITLE if self.anonymous else report.title,
            facts=facts,
            annex=self._table(report.annex) if report.annex else None,
        )

    def _table(self, report: Report) -> Report:
        has_groups = report.headers[1].lower() == "group"
        return replace(
            report,
            facts=[fact if isinstance(fact, str) else fact.text(self) for fact in report.facts],
            answer=self.texts(report.answer),
            advice=self.texts(report.advice),
            short=None,
            lines=[self._line(line, has_groups) for line in self._kept(report.lines)],
            findings=self.texts(report.findings, "finding"),
            notices=self.texts(report.notices),
            failures=self.texts(report.failures, "failure"),
        )

    def _kept(self, lines: list[Line]) -> list[Line]:
        return [line for line in lines if line.n_rows >= FEWEST] if self.anonymous else lines

    def _cell(self, cell: Cell) -> Cell:
        is_rare = cell.n_points is not None and cell.n_points < FEWEST
        return Cell("–") if self.anonymous and is_rare else cell

    def _line(self, line: Line, has_groups: bool) -> Line:
        cells = list(map(self._cell, line.cells))
        cells[0] = replace(cells[0], text=self.locale(line.locale))
        if has_groups:
            group = cells[1]
            # The brackets after a group hold a tier.
            tier = group.aside if line.n_rows >= FEWEST else None
            cells[1] = Cell(self.show(Group(group.text)), aside=tier)
        return replace(line, locale=self.locale(line.locale), cells=cells)
