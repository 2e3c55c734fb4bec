"""Tests for covariate shift: whether each group's unlabelled rows differ from its labelled ones.

Labels that are narrower than the rows are a danger: the radius was never measured on some of them.
A batch that is narrower than the labels is not: the radius promises its coverage on average, and
the labels stand for the whole of which the batch is a part. The messages name columns, never values.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Ints
from geoconf.calibration.covariate_shift.covariates import (
    BLANK_STRATUM,
    GRIDS,
    RARE_STRATUM,
    coarser,
)
from geoconf.calibration.covariate_shift.profile import AREA, UNLABELLED_KEY, Profile
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.named_columns import cure_for_lacking
from geoconf.errors import GeoconfError
from geoconf.model.fields import GROUP_KEY
from geoconf.model.notice import Listed, Locale, Message, Notice, Words
from geoconf.stats.shift import Strata
from geoconf.units import counted

# The level of each of the two tests, over all groups together.
FALSE_ALARM = 0.005
# A guarantee is withdrawn once coverage may be this far short of it.
HARMFUL_SHORTFALL = 0.03
# A batch is narrow if it leaves out the areas of this share of the labels, beyond chance.
NARROW = 0.3
# The shares of the labelled rows at which a numeric column is cut. Errors change most at its ends.
BAND_CUTS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95)
WHERE = "where they lie"
POOL_MIX = "the mix of locales in its pool"
CURE = Notice(
    "label_at_random",
    "Label rows drawn at random from all the rows that need a radius (`geoconf sample` draws them), "
    "and audit again on those alone; or keep to rows like the labelled ones.",
)
MOST_NAMED = 10

is_filled = pl.col("stratum") != BLANK_STRATUM


@dataclass(frozen=True)
class Shift:
    """A way in which a locale's labelled rows are surely not a random sample of the others."""

    locale: str
    # A column's name, `WHERE` or `POOL_MIX`.
    subject: str
    # How far below its level the coverage of the unlabelled rows may be.
    shortfall: float
    # Whether it comes of a batch that is narrower than the labels.
    is_of_narrow_batch: bool = False

    @property
    def is_harmful(self) -> bool:
        """Whether it costs the locale its guarantee."""
        return self.shortfall > HARMFUL_SHORTFALL and not self.is_of_narrow_batch


def find_shifts(fitted: Fitted, unlabelled: pl.DataFrame, is_batch: bool) -> list[Shift]:
    """The shifts, costliest first. `unlabelled` is from `Profile.count_unlabelled`.

    An audit's rows are the whole population, so any difference counts, and the audit stops if most
    of them have a value of a grouping column that no label has. A batch may be any part of it.
    """
    if not is_batch:
        _refuse_unseen_values(fitted, unlabelled)
    profile = fitted.profile
    bounded = fitted.groups.filter(pl.col("thresholds").list.first().is_not_null())
    rows = unlabelled.join(bounded, GROUP_KEY, "semi")
    if profile.counts["group_name"].has_nulls():
        # Counts of whole locales cannot tell a shift in a column from a new mix of groups.
        rows = rows.filter(facet=AREA) if fitted.method.grouped else rows
        rows = rows.with_columns(group_name=pl.lit(None, pl.String))
    both = pl.concat([profile.counts, rows], how="diagonal").group_by(UNLABELLED_KEY).sum()
    totals = pl.col("n_rows", "n_unlabelled").sum().over(*GROUP_KEY, "facet")
    compared = both.filter(pl.all_horizontal(totals > 0)).sort(UNLABELLED_KEY)
    # A column that no unlabelled row has is the labellers' own, unless the method needs it.
    is_lacking = (pl.col("n_unlabelled") * is_filled).sum().over("locale", "facet") == 0
    groups = compared.filter(~is_lacking | pl.col("facet").is_in(list(_needed_facets(fitted))))
    groups_apart = groups.partition_by(GROUP_KEY)

    miss_rate = 1 - float(fitted.method.levels[0])
    shifts = list(_in_pool(fitted, both, miss_rate))
    for counts in groups_apart:
        alpha = FALSE_ALARM / len(groups_apart)
        shifts += _in_group(profile, counts, miss_rate, alpha, is_batch)
    return sorted(shifts, key=lambda shift: -shift.shortfall)


def _in_group(
    profile: Profile, counts: pl.DataFrame, miss_rate: float, alpha: float, is_batch: bool
) -> Iterator[Shift]:
    locale = counts["locale"][0]
    facets = {facet: own for (facet,), own in counts.partition_by("facet", as_dict=True).items()}
    cells = facets.pop(AREA)
    by_grid = [
        _strata(cells).merged(coarser(cells["stratum"].to_numpy(), steps))
        for steps in range(GRIDS - profile.grids[locale])
    ]
    alpha_of_shares = alpha / (len(by_grid) + len(facets))

    labels_are_narrow = False
    for areas in by_grid:
        if areas.unseen_p_value() < alpha:
            labels_are_narrow = True
        elif is_batch or areas.share_p_value() >= alpha_of_shares:
            continue
        yield Shift(locale, WHERE, areas.shortfall_bound(miss_rate))

    leaves_out_areas = any(areas.share_not_reached() > NARROW for areas in by_grid)
    is_narrow_batch = is_batch and leaves_out_areas and not labels_are_narrow
    for facet, own in facets.items():
        covariate = profile.covariates[facet]
        strata = _strata(own)
        if covariate.edges is not None:
            strata = strata.merged(_bands(own["stratum"].to_numpy(), strata))
        if strata.share_p_value() < alpha_of_shares:
            shortfall = strata.shortfall_bound(miss_rate)
            yield Shift(locale, covariate.column, shortfall, is_narrow_batch)


def _in_pool(fitted: Fitted, both: pl.DataFrame, miss_rate: float) -> Iterator[Shift]:
    """Locales that share a radius have it only in the mix in which they were labelled."""
    if fitted.method.grouped:
        return
    pooled = both.filter(pl.col("locale").is_in(list(fitted.grouping.pooled)), facet=AREA)
    members = pooled.group_by("locale").agg(pl.sum("n_rows", "n_missed", "n_unlabelled"))
    strata = _strata(members)
    if strata.labelled.any() and strata.unlabelled.any() and strata.share_p_value() < FALSE_ALARM:
        for locale in members.filter(pl.col("n_unlabelled") > 0)["locale"].sort():
            yield Shift(locale, POOL_MIX, strata.shortfall_bound(miss_rate))


def _strata(counts: pl.DataFrame) -> Strata:
    return Strata(*(counts[name].to_numpy() for name in ("n_rows", "n_missed", "n_unlabelled")))


def _bands(bins: Ints, strata: Strata) -> Ints:
    """The band of each fine bin. Blanks, and values beyond every label, have bands of their own."""
    is_blank = bins == BLANK_STRATUM
    labelled = np.where(is_blank, 0, strata.labelled)
    reached = np.cumsum(labelled)
    midway = (reached - labelled / 2) / max(reached[-1], 1)
    is_above = (labelled == 0) & (reached == reached[-1])
    apart = [is_blank, reached == 0, is_above]
    return np.select(apart, [-1, -2, -3], np.searchsorted(BAND_CUTS, midway))


def _needed_facets(fitted: Fitted) -> dict[int, tuple[str, str]]:
    """The facet of each column that a radius depends on, with its flag and name."""
    facets = {each.column: at for at, each in enumerate(fitted.profile.covariates)}
    named = fitted.method.named_columns
    return {facets[name]: (flag, name) for flag, name in named if name in facets}


def refuse_blank_columns(fitted: Fitted, unlabelled: pl.DataFrame) -> None:
    """Stop if a column that a radius depends on is mostly blank on the unlabelled rows alone.

    That is: over half of those rows are blank, beyond the blanks that each locale's labels predict.
    """
    for facet, (flag, name) in _needed_facets(fitted).items():
        excess = _large_excess(
            fitted.profile, unlabelled.filter(facet=facet), ~is_filled, ~is_filled
        )
        if excess:
            n_rows, share, labelled_share = excess
            raise GeoconfError(
                f"The radius depends on the column {name}, which is blank in {share:.0%} "
                f"of the {counted(n_rows)} without a true point, but in "
                f"{labelled_share:.0%} of the labelled rows. {cure_for_lacking(flag, name)}"
            )


def _refuse_unseen_values(fitted: Fitted, unlabelled: pl.DataFrame) -> None:
    """Stop if most unlabelled rows have a value of a grouping column that no label has, like `#N/A`.

    A column with many rare values passes, since the labels' own share of rare values predicts it.
    """
    labelled_groups = fitted.profile.counts.select(*GROUP_KEY, has_labels=True).unique()
    rows = unlabelled.join(labelled_groups, GROUP_KEY, "left")
    is_rare = pl.col("stratum") == RARE_STRATUM
    is_unseen = is_rare & pl.col("has_labels").is_null()
    for facet, (flag, name) in _needed_facets(fitted).items():
        excess = _large_excess(fitted.profile, rows.filter(facet=facet), is_unseen, is_rare)
        if excess:
            n_rows, share, _ = excess
            raise GeoconfError(
                f"The radius depends on the column {name}, and {share:.0%} of the {counted(n_rows)} "
                "without a true point have a value there that no labelled row has, so they would get no radius. "
                "If the value is real, label some of those rows (`geoconf sample` draws them). "
                f"If it stands for a blank, as #N/A does: {cure_for_lacking(flag, name)}"
            )


def _large_excess(
    profile: Profile, rows: pl.DataFrame, of_rows: pl.Expr, of_labels: pl.Expr
) -> tuple[int, float, float] | None:
    """Binomial test that a share of one facet's unlabelled `rows` is over 50 points above the labels'.

    If it is, returns the number of rows, their share in the strata `of_rows`, and the share that each
    locale's labels predict from the strata `of_labels`.
    """
    share = pl.col("weight").filter(of_labels).sum() / pl.sum("weight")
    labels = profile.counts.group_by("locale", "facet").agg(share=share)
    count = pl.col("n_unlabelled")
    totals = rows.join(labels, ["locale", "facet"]).select(
        count.sum(), n_found=count.filter(of_rows).sum(), expected=(count * pl.col("share")).sum()
    )
    n_rows, n_found, expected = totals.row(0)
    if n_found - expected <= n_rows / 2:
        return None
    if special.betainc(n_found, n_rows - n_found + 1, expected / n_rows) >= FALSE_ALARM:
        return None
    return int(n_rows), n_found / n_rows, expected / n_rows


def causes_by_locale(shifts: list[Shift], level: float) -> dict[str, str]:
    """For each locale with a harmful shift, why its guarantee is withdrawn."""
    harmful: dict[str, list[Shift]] = {}
    for shift in shifts:
        if shift.is_harmful:
            harmful.setdefault(shift.locale, []).append(shift)
    return {
        locale: f"its labelled rows are unlike its rows without a true point in {_subjects(own)}, "
        f"so the {level * 100:g}% radius may fall over 3 points short on them"
        for locale, own in harmful.items()
    }


def withdrawal_failures(causes: dict[str, str]) -> list[Message]:
    """A failure for each locale whose guarantee is withdrawn. The last one gives the cure.

    A cause is text, because calibration.json stores it. It names columns, and never a value.
    """
    failures = [
        Notice(
            "withdrawn",
            "The guarantee is withdrawn for {locale}: {cause}.",
            locale=Locale(locale),
            cause=Words(cause),
        )
        for locale, cause in causes.items()
    ]
    if not failures:
        return []
    if len(failures) > MOST_NAMED:
        rest = Listed(map(Locale, list(causes)[MOST_NAMED:]), 300)
        failures[MOST_NAMED:] = [Notice("withdrawn", "It is also withdrawn for {rest}.", rest=rest)]
    *first, last = failures
    return [*first, Notice("withdrawn", "{failure} {cure}", failure=last, cure=CURE)]


def shift_notices(shifts: list[Shift], withdrawn: dict[str, str]) -> list[Message]:
    """Notes on the locales whose labels differ from their rows, but which keep their guarantee."""
    kept = [shift for shift in shifts if shift.locale not in withdrawn]
    costly = [shift for shift in kept if shift.shortfall > HARMFUL_SHORTFALL]
    costly_in = {shift.locale for shift in costly}
    slight = [shift for shift in kept if shift.locale not in costly_in]
    notices: list[Message] = []
    if costly:
        narrow_batch = Notice(
            "narrow_batch",
            "In {locales}, these rows come from only a part of the labelled area, and differ "
            "from the rest in {subjects}. The radius holds on average over the whole area, "
            "and may cover less of this part. To even that out, audit with --by or --bin on that column.",
            locales=_locales(costly),
            subjects=Words(_subjects(costly)),
        )
        notices.append(narrow_batch)
    if slight:
        slight_shift = Notice(
            "slight_shift",
            "In {locales}, the labelled rows differ from the rows without a true point in "
            "{subjects}. By the labelled rows' errors, that is unlikely to cost 3 points of coverage.",
            locales=_locales(slight),
            subjects=Words(_subjects(slight)),
        )
        notices.append(slight_shift)
    return notices


def lacking_notices(profile: Profile, unlabelled: pl.DataFrame) -> list[Message]:
    """A note on the covariates that no unlabelled row has, so that they could not be compared."""
    labels = profile.counts.filter(is_filled).join(unlabelled, "locale", "semi")
    facets = set(labels["facet"]) - set(unlabelled.filter(is_filled)["facet"])
    if not facets:
        return []
    notice = Notice(
        "lacking_covariates",
        "The rows without a true point have no {columns}, so geoconf cannot tell whether they are like "
        "the labelled rows in that, as the guarantee needs. Keep that column in the input.",
        columns=Listed(Words(profile.covariates[facet].column) for facet in sorted(facets)),
    )
    return [notice]


def _locales(shifts: list[Shift]) -> Listed:
    return Listed(map(Locale, sorted({shift.locale for shift in shifts})))


def _subjects(shifts: list[Shift]) -> str:
    subjects = dict.fromkeys(shift.subject for shift in shifts)
    return " and in ".join(list(subjects)[:3])
