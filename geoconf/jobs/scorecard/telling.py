"""The scorecard for people: the report, and what the page shows."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from geoconf.arrays import Floats
from geoconf.export.pages.scorecard.charts import Errors
from geoconf.export.pages.scorecard.page import Locale, Row, Sheet
from geoconf.export.report import Cell, Line, Report
from geoconf.export.sharing.aliases import Aliases
from geoconf.jobs.scorecard.distances import Distance
from geoconf.jobs.scorecard.verdicts import Verdict, in_words
from geoconf.table.fields import ALL
from geoconf.units import counted, distance_text, level_text, share_text

# A geocoder that leaves this share of rows unanswered gets a word of warning.
NOTABLE_ABSTENTION = 0.05
MOST_LOCALES = 8
KEY = (
    "Shares within a distance count all rows, so no answer is a miss. A geocoder ranks below those that are "
    "clearly ahead of it at some distance and behind at none; = marks a shared rank. Median, radius, gross "
    "errors (over 1 km and 20 times the median) and RMSE count answered rows only. The radius, with its 95% "
    "interval, describes these rows: for a guarantee, audit the chosen geocoder on fresh ones."
)


@dataclass(frozen=True)
class Telling:
    """All that is known, ready to be put into words."""

    title: str
    table: pl.DataFrame
    # For `all`, and then for each locale.
    verdicts: dict[str, Verdict]
    aliases: Aliases
    n_suspects: int
    are_releases: bool
    on_weights: list[str]
    # On how the inputs were read. They quote no row.
    notes: list[str]

    @property
    def overall(self) -> Verdict:
        """The verdict on all rows."""
        return self.verdicts[ALL]

    def report(self) -> Report:
        """For the terminal and scorecard.md. It quotes no row."""
        headers = ["Rank", "Geocoder", *self._headers()]
        lines = []
        for row in self._rows():
            shares = [Cell(share_text(share)) for share in row.shares]
            cells = [Cell(row.rank), Cell(row.name), *shares, *row.figures]
            lines.append(Line(ALL, cells, 0))
        rmse = len(headers) - 1
        findings = [f"{locale.name}: {locale.verdict}" for locale in self._locales()]
        return Report(
            title=f"Scorecard: {self.title}",
            facts=[self._scope(), *self._headlines(), *self.overall.reasons(), *findings],
            headers=headers,
            lines=lines,
            key=KEY,
            table_file="scorecard.csv",
            wordy=frozenset({1}),
            notices=self.cautions() + self.notes,
            dispensable=(rmse, rmse - 1, rmse - 2),
        )

    def sheet(self, errors: Floats, shares: Floats) -> Sheet:
        """What scorecard.html shows. Each error comes with the share of all rows that it stands for."""
        return Sheet(
            title=self.title,
            scope=self._scope(),
            headlines=self._headlines(),
            reasons=self.overall.reasons(),
            cautions=self.cautions(),
            notes=self.notes,
            distances={distance.text: distance.metres for distance in self._distances},
            headers=self._headers()[len(self._distances) :],
            rows=self._rows(),
            errors=dict(zip(self.overall.names, map(Errors, errors, shares), strict=True)),
            locales=self._locales(),
            n_locales=len(self.verdicts) - 1,
            key=KEY,
            are_releases=self.are_releases,
        )

    @property
    def _distances(self) -> list[Distance]:
        return self.overall.distances

    @property
    def _lines(self) -> pl.DataFrame:
        return self.table.filter(pl.col("locale") == ALL)

    def _scope(self) -> str:
        entrants = counted(len(self._lines), "release" if self.are_releases else "geocoder")
        return f"{entrants} on the same {counted(self._lines['n_rows'][0])} with a true point."

    def _headlines(self) -> list[str]:
        if self.are_releases:
            return [self.overall.latest_release(), self.overall.headline()]
        return [self.overall.headline()]

    def _headers(self) -> list[str]:
        within = [f"≤ {distance.text}" for distance in self._distances]
        radius = f"{level_text(self._lines['coverage'][0])} radius"
        return [*within, "No answer", "Median", radius, "Gross", "RMSE"]

    def _rows(self) -> list[Row]:
        """Releases keep the order given."""
        lines = self._lines.with_columns(is_shared=pl.col("rank").is_duplicated())
        rows = {line["geocoder"]: self._row(line) for line in lines.to_dicts()}
        order = self.overall.names if self.are_releases else rows
        return [rows[name] for name in order]

    def _row(self, line: dict[str, Any]) -> Row:
        typed = [distance.typed for distance in self._distances]
        return Row(
            rank=f"={line['rank']}" if line["is_shared"] else str(line["rank"]),
            name=line["geocoder"],
            shares=[line[f"within_{text}"] for text in typed],
            leads=[line[f"rank_{text}"] == 1 for text in typed],
            figures=_figures(line),
        )

    def _locales(self) -> list[Locale]:
        """The largest, if there are several."""
        lines = self.table.filter(pl.col("locale") != ALL)
        sizes = lines.select("locale", "n_rows").unique(maintain_order=True)
        if len(sizes) < 2:
            return []
        largest = sizes.sort("n_rows", descending=True, maintain_order=True).head(MOST_LOCALES)
        return [
            Locale(self.aliases.locale(name), counted(n_rows), self.verdicts[name].headline())
            for name, n_rows in largest.iter_rows()
        ]

    def cautions(self) -> list[str]:
        """What qualifies the verdict."""
        cautions = list(self.on_weights)
        silent = self._lines.filter(pl.col("abstention") >= NOTABLE_ABSTENTION)
        silent = silent.sort("abstention", descending=True, maintain_order=True)
        if len(silent):
            pairs = silent.select("geocoder", "abstention").iter_rows()
            who = in_words(f"{name} ({share_text(share)})" for name, share in pairs)
            cautions.append(
                f"Many rows get no answer from {who}. The median and the radius leave those rows out."
            )
        if self.n_suspects:
            cautions.append(
                f"On {counted(self.n_suspects)}, three or more geocoders agree with each other and not with the "
                "true point. Such rows stay in the figures; check them in the layer suspect_labels."
            )
        return cautions


def _figures(line: dict[str, Any]) -> list[Cell]:
    radius = Cell(distance_text(line["radius_m"]))
    if line["radius_m"] is not None:
        low = distance_text(line["radius_low_m"])
        high = distance_text(line["radius_high_m"])
        radius = replace(radius, aside=f"{low} to {high}")
    return [
        Cell(share_text(line["abstention"])),
        _measure(line["median_m"]),
        radius,
        Cell(share_text(line["gross_share"])),
        _measure(line["rmse_m"]),
    ]


def _measure(metres: float | None) -> Cell:
    return Cell("–" if metres is None else distance_text(metres))
