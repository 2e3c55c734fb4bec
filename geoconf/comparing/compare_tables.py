"""What changed between two audits: each locale's verdict and figures, the report, and the changed rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import Bools, Floats
from geoconf.comparing.pairing import Paired
from geoconf.comparing.runs import Audit
from geoconf.comparing.standings import FALSE_VERDICTS, Evidence, Standing, locales_of
from geoconf.comparing.wording import Wording, cluster_shortfall
from geoconf.model.fields import ALL, RESOLVED, TRUE, Change, Split, Status
from geoconf.model.notice import Count, Listed, Locale, Message, Notice, Words
from geoconf.model.observations import is_placed
from geoconf.model.report import Cell, Line, Report
from geoconf.options import Method
from geoconf.stats.paired import (
    Difference,
    WeightedErrors,
    holm,
    mcnemar,
    radius_difference,
    share_difference,
)
from geoconf.units import counted, distance_text, level_text, share_text

OLD, NEW = 0, 1
# A row is better or worse once its error has moved by more than both of these.
SAME_SHARE = 0.1
SAME_M = 1.0
# The gate fails if the new audit lacks more than this share of a locale's placed rows.
MOST_ABSENT = 0.01
# The endings of a measure's columns, in the order of `Difference`.
PARTS = ("old", "new", "change", "change_low", "change_high")
KEY = (
    "Within the old radius is the share of labelled rows, abstentions included, placed within that same "
    "distance; in brackets is a 95% interval for its change. The verdict looks at several distances, and "
    "equally good geocoders get one anywhere in the table in at most 5% of comparisons."
)
SHORT_KEY = "Arrows lead from old to new. In brackets is the likely range of the change, in points."


class Verdict(StrEnum):
    """What the evidence says of a locale."""

    BETTER = "better"
    WORSE = "worse"
    # More accurate, and abstains more.
    TRADE_OFF = "trade-off"
    # Any other gain together with a loss.
    MIXED = "mixed"
    UNCLEAR = "no clear change"
    # With --clustered-by: no change, however large, could have been told from chance.
    TOO_FEW_CLUSTERS = "too few clusters"


def verdict_of(standing: Standing) -> Verdict:
    """Return the verdict on the new run, from the tests of it against the old one."""
    if standing.has_too_few_clusters:
        return Verdict.TOO_FEW_CLUSTERS
    gains = standing.ahead_somewhere[NEW, OLD]
    if gains and standing.answers_more[OLD, NEW] and not _pins_got_worse(standing):
        return Verdict.TRADE_OFF
    if standing.beats[NEW, OLD]:
        return Verdict.BETTER
    if standing.beats[OLD, NEW]:
        return Verdict.WORSE
    return Verdict.MIXED if gains else Verdict.UNCLEAR


def _pins_got_worse(standing: Standing) -> bool:
    """Whether the new run is clearly worse on the rows that both place, so not just by abstaining."""
    evidence = standing.evidence
    hits = evidence.hits(standing.distances) & evidence.is_answered.all(axis=0)
    p_values = mcnemar(hits[OLD], hits[NEW], evidence.weights, evidence.clusters)
    return bool(holm(p_values[OLD], FALSE_VERDICTS).any())


def changed_rows(paired: Paired) -> pl.DataFrame:
    """The rows with a `change`, and what the layer and the map show of each."""
    old, new = paired.answers
    was_placed, is_now_placed = map(pl.Series, paired.where(is_placed))
    gap = new["error_m"] - old["error_m"]
    larger = pl.max_horizontal(old["error_m"], new["error_m"])
    is_notable = pl.lit(gap).abs() > pl.max_horizontal(SAME_SHARE * larger, SAME_M)
    change = (
        pl.when(was_placed & ~is_now_placed)
        .then(pl.lit(Change.NEWLY_ABSTAINED.value))
        .when(is_now_placed & ~was_placed)
        .then(pl.lit(Change.NEWLY_PLACED.value))
        .when(is_notable & (gap < 0))
        .then(pl.lit(Change.BETTER.value))
        .when(is_notable)
        .then(pl.lit(Change.WORSE.value))
    )
    rows = paired.rows.select("id", "label", "locale", *TRUE, old_error_m=old["error_m"])
    latest = pl.col("row_no", "reason", "radius_m", "error_m", *RESOLVED).name.prefix("new_")
    rows = rows.hstack(new.select(latest)).with_columns(change=change)
    return rows.drop_nulls("change").sort("new_row_no")


@dataclass(frozen=True)
class Changes:
    """Two audits with their paired rows and tests, from which the table and the report are made."""

    old: Audit
    new: Audit
    paired: Paired
    standings: dict[str, Standing]
    changed: pl.DataFrame

    @property
    def _locales(self) -> dict[str, Standing]:
        return locales_of(self.standings)

    def table(self) -> pl.DataFrame:
        """A line for each locale. What is unknown is NaN, and what is unbounded is infinite."""
        calibrates = self.paired.where(pl.col("split").is_in([Split.CALIBRATION, Split.TRAINING]))
        is_held_out = self.paired.where((pl.col("split") == Split.TEST) | ~is_placed)
        is_covered = self.paired.where(pl.col("status") == Status.COVERED)
        counts = self.changed.group_by("locale", "change").len()
        n_changed = {(locale, kind): count for locale, kind, count in counts.iter_rows()}
        records = []
        for locale, standing in self._locales.items():
            progress.checkpoint()
            rows, evidence = standing.rows, standing.evidence
            radius, within = _radius_changes(evidence, calibrates[:, rows], self.old.fitted.method)
            measures = {
                "radius_m": radius,
                "abstention": _difference(~evidence.is_answered, evidence.answer_weights, evidence),
                "end_to_end": _difference(
                    is_covered[:, rows], _held_out_weights(evidence, is_held_out[:, rows]), evidence
                ),
                "within_old_radius": within,
            }
            record: dict[str, Any] = {
                "locale": locale,
                "verdict": verdict_of(standing).value,
                "n_paired": len(evidence.weights),
            }
            for measure, difference in measures.items():
                record |= zip([f"{measure}_{part}" for part in PARTS], difference, strict=True)
            records.append(
                record | {f"n_{kind}": n_changed.get((locale, kind), 0) for kind in Change}
            )
        return pl.DataFrame(records, infer_schema_length=None)

    def report(
        self, table: pl.DataFrame, notices: list[Message], failures: list[Message]
    ) -> Report:
        """Return the report that the terminal, compare.md and the map show."""
        title = f"From {self.old.title} to {self.new.title}"
        level = level_text(self.old.fitted.method.levels[0])
        pairs = counted(len(self.paired.rows), "paired row")
        n_labelled = int(self.paired.rows["is_labelled"].sum())
        if n_labelled < len(self.paired.rows):
            pairs += f" ({n_labelled:,} with a true point)"
        counts = dict(self.changed["change"].value_counts().iter_rows())
        said = {kind: f"{counts.get(kind, 0):,} {kind.replace('_', ' ')}" for kind in Change}
        margin = f"by over {level_text(SAME_SHARE)} and {distance_text(SAME_M)}"
        moved = f"{said.pop(Change.BETTER)} and {said.pop(Change.WORSE)} {margin}"
        overall = Wording(self.standings[ALL], ["the old one", "the new one"]).change(OLD)
        full = Report(
            title=title,
            facts=[
                f"{title}, of {pairs}: {', '.join([moved, *said.values()])}.",
                f"Over all rows, the new audit {overall}.",
            ],
            headers=["locale", f"{level} radius", "abstention", "within the old radius", "verdict"],
            lines=list(map(_line, table.to_dicts())),
            key=KEY,
            table_file="compare.csv",
            wordy=frozenset({0, 4}),
            notices=notices + self._on_unlabelled() + self._on_radii(),
        )
        on_rows, verdict = full.facts
        return replace(full, failures=failures).with_short_form(
            [verdict, *self._lost_ground(), on_rows], SHORT_KEY
        )

    def _lost_ground(self) -> list[Message]:
        """Name the locales that got worse, which may be too small for the short form's table."""
        worse = [
            Locale(locale)
            for locale, standing in self._locales.items()
            if locale != ALL and verdict_of(standing) in (Verdict.WORSE, Verdict.MIXED)
        ]
        if not worse:
            return []
        return [Notice("lost-ground", "It has lost ground in {locales}.", locales=Listed(worse))]

    def failures(self) -> list[Message]:
        """A sentence for each locale that fails `--fail-if-worse`, or else for all rows together."""
        failed = _failed(self._locales) or _failed({ALL: self.standings[ALL]})
        absent = self.paired.unpaired[OLD].filter(is_placed).group_by("locale").len("n_absent")
        kept = self.paired.rows.select("locale").filter(self.paired.where(is_placed)[OLD])
        counts = absent.join(kept.group_by("locale").len(), "locale", "left").fill_null(0)
        for locale, n_absent, n_kept in counts.sort("locale").iter_rows():
            if n_absent > MOST_ABSENT * (n_absent + n_kept):
                failed.append(
                    Notice(
                        "rows_lacking",
                        "{locale}: the new audit lacks {absent} of {placed} (--fail-if-worse).",
                        locale=Locale(locale),
                        absent=Count(n_absent),
                        placed=Count(n_absent + n_kept, "placed row"),
                    )
                )
        return failed

    def _on_unlabelled(self) -> list[Message]:
        bare = [name for name, each in self._locales.items() if not each.evidence.weights.any()]
        if not bare:
            return []
        return [
            Notice(
                "locale_unlabelled",
                "Only abstention is compared in {locales}, with no label.",
                locales=Listed(map(Locale, bare), 5),
            )
        ]

    def _on_radii(self) -> list[Message]:
        both = (self.old.fitted, self.new.fitted)
        if any(not fitted.region.score_is_error for fitted in both):
            return [
                Notice(
                    "radii_of_circles",
                    "The radii here are of plain circles, one per locale, recomputed from each audit's "
                    "errors. Only the end-to-end share rests on the regions that were cut to boundaries.",
                )
            ]
        if any(fitted.method.grouped or fitted.scale is not None for fitted in both):
            return [
                Notice(
                    "radii_per_locale",
                    "The radii here are one per locale, over all its tiers and groups, recomputed from each "
                    "audit's calibration rows.",
                )
            ]
        return []


def _failed(standings: dict[str, Standing]) -> list[Message]:
    failures: list[Message] = []
    for locale, standing in standings.items():
        verdict = verdict_of(standing)
        if verdict == Verdict.TOO_FEW_CLUSTERS:
            cause = f"too few clusters to tell: {cluster_shortfall(standing)}"
        elif verdict in (Verdict.WORSE, Verdict.MIXED):
            cause = f"the verdict is {verdict}"
        else:
            continue
        where = Words("All locales together") if locale == ALL else Locale(locale)
        failures.append(
            Notice(
                "gate_failed",
                "{where}: {cause} (--fail-if-worse).",
                where=where,
                cause=Words(cause),
            )
        )
    return failures


def _difference(hits: Bools, weights: Floats, evidence: Evidence) -> Difference:
    return share_difference(hits[OLD], hits[NEW], weights, evidence.clusters)


def _radius_changes(
    evidence: Evidence, calibrates: Bools, method: Method
) -> tuple[Difference, Difference]:
    """Return the change in the radius, and the change in the share of rows within the old radius.

    A calibration row is judged by the radius that the other calibration rows give (leave-one-out).
    """
    level, confidence = method.levels[0], method.confidence
    weights = evidence.weights
    old, new = (
        WeightedErrors.of(errors, weights * is_used)
        for errors, is_used in zip(evidence.errors, calibrates, strict=True)
    )
    clusters = np.arange(len(weights)) if evidence.clusters is None else evidence.clusters
    radius = radius_difference(old, new, clusters, level, confidence)
    old_radii = np.full(len(weights), radius.old)
    old_radii[old.positions] = old.radii_without_each(level, confidence)
    if not np.isfinite(old_radii).all():
        return radius, Difference()
    return radius, _difference(evidence.errors <= old_radii, weights, evidence)


def _held_out_weights(evidence: Evidence, is_held_out: Bools) -> Floats:
    """Weight the rows that are test rows in both audits, so that they stand for all rows.

    This is post-stratification by which audits place a row. If a stratum has no test row, all are 0.
    """
    # A row's chance of being held out depends on which of the audits place it.
    kind = evidence.is_answered[OLD] + 2 * evidence.is_answered[NEW]
    # A row that neither places is a miss for both, with or without a label.
    weights = np.where(kind == 0, 1, evidence.weights) * is_held_out.all(axis=0)
    sizes = np.bincount(kind, evidence.answer_weights)
    held_out = np.bincount(kind, weights)
    if (held_out[sizes > 0] == 0).any():
        return np.zeros(len(kind))
    return np.asarray(weights * (sizes / np.where(held_out > 0, held_out, 1))[kind])


def _line(record: dict[str, Any]) -> Line:
    def from_to(measure: str, text: Callable[[float], str]) -> Cell:
        old, new = record[f"{measure}_old"], record[f"{measure}_new"]
        return Cell("–") if math.isnan(old) else Cell(text(new), before=text(old))

    within = from_to("within_old_radius", share_text)
    low, high = (100 * record[f"within_old_radius_change_{end}"] for end in ("low", "high"))
    if not math.isnan(low):
        within = replace(within, aside=f"{low:+.1f} to {high:+.1f}".replace("-", "−"))
    cells = [
        Cell(record["locale"]),
        from_to("radius_m", distance_text),
        from_to("abstention", share_text),
        within,
        Cell(record["verdict"]),
    ]
    return Line(record["locale"], cells, record["n_paired"])
