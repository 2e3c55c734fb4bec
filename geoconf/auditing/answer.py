"""The answer in words: how far off the geocoder is, for a reader who knows no statistics.

The terminal, summary.md and the web pages all open with these sentences. An *answer* is a placed row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import polars as pl

from geoconf.calibration import guarantees
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import RadiiLine, is_primary
from geoconf.findings.finding import Finding, Kind
from geoconf.model.fields import ALL, POOL
from geoconf.model.notice import Count, Group, Locale, Notice, Words
from geoconf.second_opinion.method import ANSWERED
from geoconf.sharing import FEWEST
from geoconf.units import distance_text, level_text

# The kinds of finding that say nothing of the geocoder, and only ask for more labels.
ASK_FOR_LABELS = (Kind.STARVED, Kind.LOOSELY_KNOWN)
COPIED_TRUTH = Notice(
    "answer-copied-truth",
    "Do not rely on that: many of the true points seem to be copies of the pins, so it may be far too small.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer:
    """A run's answer. `radii` is from `radii_table`, and `counts` from the run's tally."""

    is_audit: bool
    fitted: Fitted
    radii: pl.DataFrame
    counts: dict[str, int]
    # Whether many true points seem to be copies of their pins.
    has_copied_truth: bool = False

    @cached_property
    def locales(self) -> dict[str, list[RadiiLine]]:
        """Each locale's lines of the radii table at the primary level.

        Locales and their groups are in order of their placed rows, the most first.
        """
        lines = self.radii.filter(is_primary)
        sizes = [pl.sum("n_placed").over("locale"), "n_placed"]
        lines = lines.sort(sizes, descending=True, maintain_order=True)
        return lines.rows_by_key("locale", named=True, include_key=True)

    @property
    def leading_locale(self) -> str | None:
        """The locale that the run's answer speaks of: the largest, as radii are never averaged."""
        return next(iter(self.locales), None)

    def of_run(self) -> list[Notice]:
        """The sentences for the whole run: those of its largest locale, and then the totals."""
        locale = self.leading_locale
        sentences = [] if locale is None else self.of_locale(locale)
        if locale is not None and len(self.locales) > 1:
            sentences.append(self._totals(locale))
            sentences += self._withdrawn_elsewhere()
        if self.counts["invalid"]:
            rows = Count(self.counts["invalid"], "row")
            sentences.append(Notice("answer-invalid", "{rows} could not be read.", rows=rows))
        return sentences

    def of_locale(self, locale: str) -> list[Notice]:
        """The sentences for one locale: its largest group's radius, its other groups, its abstentions."""
        lines = self.locales[locale]
        answered = [line for line in lines if line["n_placed"]]
        bounded = [line for line in answered if line["radius_m"] is not None]
        sentences = []
        if bounded and locale in self.fitted.withdrawn:
            sentences.append(
                Notice(
                    "answer-withdrawn",
                    "No distance can be promised, because these rows are unlike the labelled ones.",
                )
            )
        elif bounded:
            sentences += self._promise(bounded[0], is_whole=len(answered) == 1)
            if self.has_copied_truth:
                sentences.append(COPIED_TRUTH)
            sentences += self._other_groups(bounded[1:])
            sentences += _without_radius(answered)
        elif answered:
            sentences.append(_no_radius(answered[0]))
        sentences.append(_abstentions(_total(lines, "n_abstained"), _total(lines, "n_rows")))
        if locale != ALL:
            sentences[0] = Notice(
                "answer", "{locale}: {text}", locale=Locale(locale), text=sentences[0]
            )
        return sentences

    def _promise(self, line: RadiiLine, is_whole: bool) -> list[Notice]:
        """What one group's radius promises. `is_whole` says that it holds all its locale's answers."""
        method = self.fitted.method
        is_pooled = line["guarantee"] == self.fitted.guarantee_text(pooled=True)
        answers = Notice("answers", "answers")
        if not is_whole and self.fitted.region.varies_by_row and line["group_name"] == ANSWERED:
            answers = Notice(
                "answers-with-second-opinion",
                "of the {answers} with a second opinion",
                answers=Count(line["n_placed"], "answer"),
            )
        elif not is_whole:
            answers = Notice(
                "answers-of-group",
                "of the {answers} marked '{group}'",
                answers=Count(line["n_placed"], "answer"),
                group=Group(line["group_name"]),
            )
        if is_pooled:
            answers = Notice(
                "answers-of-pool",
                "answers in the pool of small {members} as a whole",
                members=Words("groups" if method.grouped else "locales"),
            )
        has_median = line["median_m"] is not None and line["n_effective"] >= FEWEST
        ending = ""
        if self.fitted.region.most_pins > 1:
            ending = f", taking the nearest of the first {method.candidates} candidates"
        elif self.is_audit and has_median and not is_pooled:
            ending = f", and half within {distance_text(line['median_m'])}"
        if not self.is_audit:
            ending += ", if these rows are like the labelled ones"
        radius = distance_text(line["radius_m"])
        # Rows with no second pin share one radius.
        varies = radius_varies(self.fitted) and line["max_radius_m"] != line["radius_m"]
        promise = Notice(
            "answer-radius",
            "{about}{share} {answers} are within {radius} of the real place{ending}.",
            about=Words("About " if is_pooled else ""),
            share=Words(odds_text(method.levels[0])),
            answers=answers,
            radius=Words("their own radius" if varies else radius),
            ending=Words(ending),
        )
        if not varies:
            return [promise]
        sizes = {
            "typical": Words(radius),
            "mean": Words(distance_text(line["mean_radius_m"])),
            "largest": Words(distance_text(line["max_radius_m"])),
        }
        if self.is_audit:
            spread = Notice(
                "answer-adaptive",
                "A row's radius is typically {typical}, but averages {mean} and reaches {largest}.",
                **sizes,
            )
        else:
            spread = Notice(
                "answer-adaptive-applied",
                "In the audit a row's radius was typically {typical}. "
                "Here it averages {mean} and reaches {largest}.",
                **sizes,
            )
        return [promise, spread]

    def _other_groups(self, lines: list[RadiiLine]) -> list[Notice]:
        if not lines:
            return []
        typical = "typical radius" if self.is_audit else "audit's typical radius"
        radii = [line["radius_m"] for line in lines]
        ends = dict.fromkeys(map(distance_text, (min(radii), max(radii))))
        has_pool = any(line["group_name"] == POOL for line in lines)
        return [
            Notice(
                "answer-other-groups",
                "For another {answers} the {radius} is {span}{pooled}.",
                answers=Count(_total(lines, "n_placed"), "answer"),
                radius=Words(typical if radius_varies(self.fitted) else "radius"),
                span=Words(" to ".join(ends)),
                pooled=Words(", which promises less where groups are pooled" if has_pool else ""),
            )
        ]

    def _totals(self, locale: str) -> Notice:
        return Notice(
            "answer-totals",
            "{locale} is the largest of {n:,} locales. In all, {abstained} of {rows} got no answer.",
            locale=Locale(locale),
            n=len(self.locales),
            abstained=Count(self.counts["abstained"]),
            rows=Count(self.counts["rows"], "row"),
        )

    def _withdrawn_elsewhere(self) -> list[Notice]:
        others = (self.fitted.withdrawn.keys() & self.locales.keys()) - {self.leading_locale}
        if not others:
            return []
        return [
            Notice(
                "answer-withdrawn-elsewhere",
                "In {n:,} of the other locales no distance can be promised: the rows are unlike the labelled ones.",
                n=len(others),
            )
        ]


def about_the_geocoder(findings: Sequence[Finding]) -> list[Finding]:
    """The findings that are worth listing: all but those that only ask for more labels."""
    return [finding for finding in findings if finding.kind not in ASK_FOR_LABELS]


def on_enough_rows(findings: Sequence[Finding]) -> list[Finding]:
    """The findings that concern so many rows that they describe no single one."""
    return [finding for finding in findings if finding.n_rows >= FEWEST]


def more_labels(findings: Sequence[Finding]) -> Notice | None:
    """The one line of advice that stands for the findings that only ask for more labels, if any."""
    locales = {finding.locale for finding in findings if finding.kind in ASK_FOR_LABELS}
    if not locales:
        return None
    where: Locale | Words = Words(f"{len(locales):,} locales")
    if len(locales) == 1:
        where = Words("this data") if ALL in locales else Locale(min(locales))
    return Notice(
        "more-labels",
        "Label more rows, with geoconf sample --rows N: radii are missing or rough in {where}.",
        where=where,
    )


def odds_text(level: Fraction) -> str:
    """A coverage level as people say it.

    >>> [odds_text(Fraction(level)) for level in ("0.9", "0.95", "0.8", "0.99", "0.975")]
    ['9 in 10', '19 in 20', '8 in 10', '99 in 100', '975 in 1,000']
    """
    for whole in (10, 20, 100, 1000):
        if (level * whole).denominator == 1:
            return f"{int(level * whole):,} in {whole:,}"
    return f"{level_text(level).removesuffix('%')} in 100"


def radius_varies(fitted: Fitted) -> bool:
    """Whether each row has a radius of its own, so that a group's `radius_m` is only their median."""
    return bool(fitted.method.adaptive) or fitted.region.varies_by_row


def _total(lines: Sequence[RadiiLine], column: str) -> int:
    return sum(line[column] for line in lines)


def _no_radius(line: RadiiLine) -> Notice:
    if line["guarantee"] == guarantees.NEVER_CALIBRATED:
        return Notice("answer-none", "There is no radius, because the audit had no such rows.")
    if line["guarantee"] == guarantees.SKIPPED:
        return Notice(
            "answer-none",
            "There is no radius yet: too few rows are labelled to outweigh {rows} drawn for labelling "
            "that got no true point.",
            rows=Count(line["n_skipped"], "row"),
        )
    return Notice(
        "answer-none",
        "There is no radius yet: it takes at least {rows}.",
        rows=Count(line["rows_needed"], "more labelled row"),
    )


def _without_radius(answered: list[RadiiLine]) -> list[Notice]:
    n_lacking = _total([line for line in answered if line["radius_m"] is None], "n_placed")
    if not n_lacking:
        return []
    answers = Count(n_lacking, "answer")
    return [Notice("answer-some-none", "There is no radius yet for {answers}.", answers=answers)]


def _abstentions(n_abstained: int, n_rows: int) -> Notice:
    rows = Count(n_rows, "row")
    if not n_abstained:
        return Notice("answer-all", "{n} of {rows} got an answer.", n=Count(n_rows), rows=rows)
    return Notice(
        "answer-abstained", "{n} of {rows} got no answer.", n=Count(n_abstained), rows=rows
    )
