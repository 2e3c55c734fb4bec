"""Each geocoder's figures and rank, overall and in each locale."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from geoconf.calibration.gross import gross_limit
from geoconf.conformal import ranking
from geoconf.conformal.answers import Answers
from geoconf.conformal.ground import Ground
from geoconf.conformal.ranking import Standing
from geoconf.conformal.ranks import OrderedScores
from geoconf.conformal.weights import Weights, evened
from geoconf.jobs.compare.towns import pin_numbers
from geoconf.jobs.scorecard.distances import Distance
from geoconf.table.fields import ALL, RESOLVED, TRUE, Outcome

# What a locale that is itself named `all` is called beside others.
NAMESAKE_OF_ALL = f"{ALL} (locale)"
KEY = ["locale", "geocoder"]


@dataclass(frozen=True)
class Contest:
    """The rows, geocoder by geocoder, with the queries in one order that keeps each locale together."""

    names: list[str]
    rows: pl.DataFrame
    weights: Weights

    @classmethod
    def of(cls, names: list[str], rows: pl.DataFrame, weights: Weights) -> Self:
        """From one line for each query and geocoder."""
        rows = rows.with_columns(
            pl.col("geocoder").cast(pl.String).cast(pl.Enum(names)),
            pl.col("locale").cast(pl.String),
        )
        if rows["locale"].n_unique() > 1:
            rows = rows.with_columns(pl.col("locale").replace(ALL, NAMESAKE_OF_ALL))
        rows = rows.sort("geocoder", "locale", "query_no")
        order = rows["query_no"].head(len(weights.of_row))
        return cls(names, rows, weights.at(order.to_numpy()))

    @property
    def queries(self) -> pl.DataFrame:
        """One line for each query."""
        return self.rows.head(len(self.rows) // len(self.names))

    def answers(self) -> Answers:
        """The rows as arrays."""
        shape = (len(self.names), -1)
        pins = pl.when(pl.col("error_m").is_not_null()).then(pl.col(*RESOLVED))
        by_geocoder = self.rows.with_columns(pins).iter_slices(len(self.queries))
        return Answers(
            # To the millimetre, below which file formats differ.
            errors=self.rows["error_m"].round(3).fill_null(np.inf).to_numpy().reshape(shape),
            pins=np.array([pin_numbers(own, RESOLVED) for own in by_geocoder]),
            ground=Ground(
                locale=self.queries["locale"].rle_id().cast(pl.Int64).to_numpy(),
                lat=self.queries[TRUE.lat].to_numpy(),
                lon=self.queries[TRUE.lon].to_numpy(),
            ),
        )

    def standings(self, answers: Answers, distances: list[Distance]) -> dict[str, Standing]:
        """For `all`, and then for each locale."""
        parts = {ALL: slice(None)}
        start = 0
        for size, locale in self.queries["locale"].rle().struct.unnest().iter_rows():
            parts[locale] = slice(start, start + size)
            start += size
        metres = np.array([distance.metres for distance in distances])
        if len(parts) <= 2:
            # A lone locale is the whole, and must not count as a second set of tests.
            (whole,) = ranking.standings(answers, self.weights, metres, [slice(None)])
            return dict.fromkeys(parts, whole)
        found = ranking.standings(answers, self.weights, metres, list(parts.values()))
        return dict(zip(parts, found, strict=True))


def table(
    contest: Contest, standings: dict[str, Standing], distances: list[Distance], level: Fraction
) -> pl.DataFrame:
    """What scorecard.csv holds. Each locale's geocoders are in the order of their ranks."""
    rows = contest.rows.select(*KEY, "outcome", "error_m").with_columns(
        weight=contest.weights.of_answer.ravel(),
        answered=contest.weights.answered.ravel(),
        size=np.tile(contest.weights.size, len(contest.names)),
    )
    local = rows.filter(pl.col("locale") != ALL)
    measured = _measured(pl.concat([rows.with_columns(locale=pl.lit(ALL)), local]), level)
    measured = measured.cast({"geocoder": pl.String})
    ranked = pl.concat(
        _ranked(locale, standing, contest.names, distances)
        for locale, standing in standings.items()
    )
    lines = ranked.join(measured, KEY, maintain_order="left")
    figures = measured.drop(KEY).columns
    last = ["^within_.*$", "^rank_.*$", "tied_with"]
    return lines.select("geocoder", "locale", "rank", *figures, *last)


def _measured(rows: pl.DataFrame, level: Fraction) -> pl.DataFrame:
    error = pl.col("error_m")
    size = pl.col("size").sum()
    unanswered = size - pl.col("answered").sum()
    lines = rows.group_by(KEY).agg(
        n_rows=pl.len(),
        n_invalid=(pl.col("outcome") == Outcome.INVALID.value).sum(),
        abstention=(unanswered.round(6) / size).abs(),
        errors=error.drop_nulls(),
        weights=pl.col("weight").filter(error.is_not_null()),
    )
    pairs = zip(lines["errors"], lines["weights"], strict=True)
    scores = [evened(errors.to_numpy(), weights.to_numpy()) for errors, weights in pairs]
    medians = [pl.Series(own).median() for own in scores]
    lines = lines.with_columns(median_m=pl.Series(medians, dtype=pl.Float64))
    tails = _of_the_tail(rows.join(lines.select(*KEY, "median_m"), KEY))
    lines = lines.join(tails, KEY, "left", maintain_order="left")
    ordered = OrderedScores(np.concatenate(scores), np.array(list(map(len, scores))))
    low, high = ordered.intervals((level,))
    radius = ordered.thresholds((level,), None)
    radii = {
        "radius_m": radius,
        "radius_low_m": np.minimum(low, radius),
        "radius_high_m": np.maximum(high, radius),
    }
    bounded = [pl.Series(name, ends[:, 0]).replace(np.inf, None) for name, ends in radii.items()]
    lines = lines.with_columns(*bounded, coverage=pl.lit(float(level)))
    counts = ["n_rows", "n_invalid", "abstention"]
    return lines.select(*KEY, *counts, "median_m", "coverage", *radii, "gross_share", "rmse_m")


def _of_the_tail(rows: pl.DataFrame) -> pl.DataFrame:
    error = pl.col("error_m")
    share = pl.col("weight") / pl.col("weight").sum()
    is_gross = error > gross_limit(pl.col("median_m"))
    answered = rows.drop_nulls("error_m").group_by(KEY)
    return answered.agg(
        gross_share=(is_gross * share).sum(), rmse_m=(error.pow(2) * share).sum().sqrt()
    )


def _ranked(
    locale: str, standing: Standing, names: list[str], distances: list[Distance]
) -> pl.DataFrame:
    columns = {"geocoder": np.array(names), "rank": standing.ranks}
    for at, distance in enumerate(distances):
        columns[f"within_{distance.typed}"] = standing.shares[at]
        columns[f"rank_{distance.typed}"] = standing.ranks_at(at)
    ties = ["; ".join(columns["geocoder"][tied]) for tied in standing.ties]
    lines = pl.DataFrame(columns).with_columns(
        locale=pl.lit(locale), tied_with=pl.Series(ties).replace("", None)
    )
    return lines[standing.order]
