"""The scorecard's table, and its report and page for people."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from geoconf.comparing.pairing import Paired
from geoconf.comparing.scorecard_page.page import Locale, Row, Sheet
from geoconf.comparing.standings import Standing
from geoconf.comparing.wording import Wording, in_words
from geoconf.model.fields import ALL
from geoconf.model.observations import gross_limit, is_invalid
from geoconf.model.report import Cell, Line, Report
from geoconf.stats.paired import WeightedErrors
from geoconf.units import counted, distance_text, level_text, share_text
from geoconf.writing.web.sheet.charts import Errors

# A geocoder that leaves this share of rows unanswered gets a word of warning.
NOTABLE_ABSTENTION = 0.05
MOST_LOCALES = 8
# The table lists all the releases, in the same order.
MOST_RELEASES_NAMED = 8
KEY = (
    "Shares within a distance count all rows, so no answer is a miss. Ranks follow those shares; = marks a "
    "rank that is shared, by a tie or a trade-off. Median, radius, gross errors (over 1 km and 20 times the "
    "median) and RMSE count answered rows only. The radius, with its 95% interval, describes these rows: for "
    "a guarantee, audit the chosen geocoder on fresh ones."
)
SHORT_KEY = (
    "Under each distance is the share of all rows placed that near. = marks a shared rank. "
    "The radius describes these rows, and is no promise for others."
)


def table_of(paired: Paired, standings: dict[str, Standing], level: Fraction) -> pl.DataFrame:
    """What scorecard.csv holds. Each locale's geocoders are in the order of their ranks.

    Every locale has its shares at every distance, and its ranks only at those that it was judged at.
    """
    distances = sorted({each for standing in standings.values() for each in standing.distances})
    is_labelled = paired.rows["is_labelled"].to_numpy()
    is_unreadable = paired.where(is_invalid) & is_labelled
    records = []
    for locale, standing in standings.items():
        evidence = standing.evidence
        if not evidence.weights.any():
            continue
        shares = evidence.shares(distances)
        abstention = (1 - evidence.answered).round(12).clip(min=0)
        ranks = dict(zip(standing.distances, standing.ranks_at, strict=True))
        for run in standing.order:
            record = {
                "geocoder": paired.names[run],
                "locale": locale,
                "rank": int(standing.ranks[run]),
                "n_rows": int(is_labelled[standing.rows].sum()),
                "n_invalid": int(is_unreadable[run, standing.rows].sum()),
                "abstention": float(abstention[run]),
                **_error_figures(WeightedErrors.of(evidence.errors[run], evidence.weights), level),
            }
            for distance, share in zip(distances, shares[:, run], strict=True):
                record[f"within_{distance.typed}"] = float(share)
            for distance in distances:
                rank = int(ranks[distance][run]) if distance in ranks else None
                record[f"rank_{distance.typed}"] = rank
            ties = [paired.names[at] for at in np.flatnonzero(standing.ties[run])]
            records.append(record | {"tied_with": "; ".join(ties) or None})
    table = pl.DataFrame(
        records, schema_overrides={"tied_with": pl.String}, infer_schema_length=None
    )
    figures = pl.selectors.float()
    return table.with_columns(pl.when(figures.is_finite()).then(figures))


def _error_figures(answered: WeightedErrors, level: Fraction) -> dict[str, float]:
    low, high = answered.radius_interval(level)
    median = answered.median()
    gross_share = rmse = np.nan
    if len(answered.errors):
        is_gross = answered.errors > pl.select(gross_limit(pl.lit(median))).item()
        gross_share = float(np.average(is_gross, weights=answered.weights))
        rmse = float(np.sqrt(np.average(answered.errors**2, weights=answered.weights)))
    return {
        "median_m": median,
        "coverage": float(level),
        "radius_m": answered.radius(level),
        "radius_low_m": low,
        "radius_high_m": high,
        "gross_share": gross_share,
        "rmse_m": rmse,
    }


@dataclass(frozen=True)
class Summary:
    """A scorecard in words for one audience, for which its notes are already rendered."""

    title: str
    names: list[str]
    table: pl.DataFrame
    standings: dict[str, Standing]
    # What to call each locale, where that may not be its name.
    locale_names: Mapping[str, str]
    are_releases: bool
    n_suspects: int
    on_labels: list[str]
    # Which second opinion would help, if any.
    advice: list[str]
    # On how the inputs were read.
    notes: list[str]

    def report(self) -> Report:
        """Return the report that the terminal and scorecard.md show."""
        within = [f"≤ {distance.text}" for distance in self.standings[ALL].distances]
        headers = ["Rank", "Geocoder", *within, *self._figure_headers()]
        lines = []
        for row in self._rows():
            shares = [Cell(share_text(share)) for share in row.shares]
            lines.append(Line(ALL, [Cell(row.rank), Cell(row.name), *shares, *row.figures], 0))
        rmse = len(headers) - 1
        by_locale = [f"{locale.name}: {locale.verdict}" for locale in self._locales()]
        full = Report(
            title=f"Scorecard: {self.title}",
            facts=[self._scope(), *self.headlines(), *self._wording(ALL).reasons(), *by_locale],
            headers=headers,
            lines=lines,
            key=KEY,
            table_file="scorecard.csv",
            wordy=frozenset({1}),
            notices=self.cautions() + self.advice + self.notes,
            dispensable=(rmse, rmse - 1, rmse - 2),
        )
        # The short form leaves out the last two columns, and the verdict for each locale.
        short = replace(
            full,
            answer=[*self.headlines(), self._scope()],
            facts=self._wording(ALL).reasons(),
            headers=headers[:-2],
            lines=[replace(line, cells=line.cells[:-2]) for line in lines],
            key=SHORT_KEY,
            dispensable=(rmse - 2,),
        )
        return replace(full, short=short)

    def sheet(self) -> Sheet:
        """What scorecard.html shows."""
        overall = self.standings[ALL]
        curves = map(Errors, overall.evidence.errors, overall.evidence.label_shares)
        return Sheet(
            title=self.title,
            scope=self._scope(),
            headlines=self.headlines(),
            reasons=self._wording(ALL).reasons() + self.advice,
            cautions=self.cautions(),
            notes=self.notes,
            distances={distance.text: distance.metres for distance in overall.distances},
            headers=self._figure_headers(),
            rows=self._rows(),
            errors=dict(zip(self.names, curves, strict=True)),
            locales=self._locales(),
            n_locales=self.table["locale"].n_unique() - 1,
            key=KEY,
            are_releases=self.are_releases,
        )

    def cautions(self) -> list[str]:
        """Return the warnings that a reader needs beside the verdict."""
        cautions = list(self.on_labels)
        if any(self._called(locale) != locale for locale in self.standings):
            cautions.append("Letters stand for locales whose names are withheld.")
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

    @property
    def _lines(self) -> pl.DataFrame:
        return self.table.filter(locale=ALL)

    @property
    def _earlier_releases(self) -> list[int]:
        """The previous one, and then the first."""
        return sorted({0, len(self.names) - 2}, reverse=True)

    def _called(self, locale: str) -> str:
        return self.locale_names.get(locale, locale)

    def _wording(self, locale: str) -> Wording:
        return Wording(self.standings[locale], self.names)

    def _scope(self) -> str:
        runs = counted(len(self.names), "release" if self.are_releases else "geocoder")
        scope = f"{runs} on the same {counted(self._lines['n_rows'][0])} with a true point."
        if not self.are_releases:
            return scope
        names = self.names
        if len(names) > MOST_RELEASES_NAMED:
            names = [*names[:3], "…", *names[-3:]]
        return f"{scope} From the oldest: {', '.join(names)}."

    def headlines(self) -> list[str]:
        """Return the verdict. For releases it starts with the latest, and any locale that got worse."""
        if not self.are_releases:
            return [self._wording(ALL).headline()]
        headlines = [self._on_the_latest(ALL, f"The latest release, {self.names[-1]},")]
        locales = [locale for locale in self.standings if locale != ALL]
        for since in self._earlier_releases if len(locales) > 1 else []:
            worse = [locale for locale in locales if self._wording(locale).got_worse(since)]
            if worse:
                where = ", ".join(map(self._called, worse))
                headlines.append(f"It has lost ground since {self.names[since]} in {where}.")
        return [*headlines, self._wording(ALL).headline()]

    def _on_the_latest(self, locale: str, subject: str) -> str:
        changes = map(self._wording(locale).change, self._earlier_releases)
        return f"{subject} {'. It '.join(changes)}."

    def _figure_headers(self) -> list[str]:
        radius = f"{level_text(self._lines['coverage'][0])} radius"
        return ["No answer", "Median", radius, "Gross", "RMSE"]

    def _rows(self) -> list[Row]:
        """Releases go from the oldest, and geocoders by rank."""
        typed = [distance.typed for distance in self.standings[ALL].distances]
        rows = {}
        for line in self._lines.with_columns(is_shared=pl.col("rank").is_duplicated()).to_dicts():
            rows[line["geocoder"]] = Row(
                rank=f"={line['rank']}" if line["is_shared"] else str(line["rank"]),
                name=line["geocoder"],
                shares=[line[f"within_{text}"] for text in typed],
                leads=[line[f"rank_{text}"] == 1 for text in typed],
                figures=_cells(line),
            )
        return [rows[name] for name in (self.names if self.are_releases else rows)]

    def _locales(self) -> list[Locale]:
        """The largest, if there are several."""
        if len(self.standings) <= 2:
            return []
        lines = self.table.filter(pl.col("locale") != ALL)
        sizes = lines.select("locale", "n_rows").unique(maintain_order=True)
        largest = sizes.sort("n_rows", descending=True, maintain_order=True).head(MOST_LOCALES)
        locales = []
        for name, n_rows in largest.iter_rows():
            verdict = self._wording(name).headline()
            if self.are_releases:
                verdict = self._on_the_latest(name, self.names[-1])
            locales.append(Locale(self._called(name), counted(n_rows), verdict))
        return locales


def _cells(line: dict[str, Any]) -> list[Cell]:
    radius = Cell(distance_text(line["radius_m"]))
    if line["radius_m"] is not None:
        low = distance_text(line["radius_low_m"])
        high = distance_text(line["radius_high_m"])
        radius = replace(radius, aside=f"{low} to {high}")
    median, rmse = (
        Cell("–" if line[field] is None else distance_text(line[field]))
        for field in ("median_m", "rmse_m")
    )
    abstention, gross = (Cell(share_text(line[field])) for field in ("abstention", "gross_share"))
    return [abstention, median, radius, gross, rmse]
