"""What changed in each locale of two paired audits, and whether chance could explain it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import paired
from geoconf.conformal.clusters import Towns
from geoconf.conformal.paired import Evidence, Shift
from geoconf.options import Method
from geoconf.table.fields import TRUE, Change, Split, Status

SIDES = ("old", "new")
# Each is +1 for a row that gained, −1 for one that lost, and null for one that has no say.
TESTS = ("placing", "nearness", "tail")
NO_VERDICT = "no clear change"
# The share of rows that may depart from a pure change in abstention.
EXCEPTIONS = 0.05


@dataclass(frozen=True)
class Judgement:
    verdict: str
    shifts: dict[str, Shift]
    # Rows changed, but in so few towns that no outcome would have made a verdict.
    has_too_few_towns: bool


def judged(rows: pl.DataFrame, method: Method) -> dict[str, Judgement]:
    """For each locale that has paired rows, in order. `rows` are those of `pairing.paired`, with `change`."""
    rows = _with_clusters(_with_gains(rows.filter(pl.col("paired").any().over("locale")), method))
    locales = {locale: part for (locale,), part in sorted(rows.group_by("locale"), key=lambda each: each[0])}
    tests = {locale: _tests(part) for locale, part in locales.items()}
    bar = paired.bar_for([test for found in tests.values() for test in found])
    judgements = {}
    for locale, part in locales.items():
        is_out_of_reach = max(test.most for test in tests[locale]) < bar
        has_changes = part["change"].count() > 0
        judgements[locale] = Judgement(
            _verdict(tests[locale], bar), _shifts(part, method), is_out_of_reach and has_changes
        )
    return judgements


def _verdict(tests: list[Evidence], bar: float) -> str:
    placing, *accuracy = (test.lean for test in tests)
    is_nearer, is_further = max(accuracy) >= bar, min(accuracy) <= -bar
    if is_nearer and not is_further and placing <= -bar:
        return "trade-off"
    gains, losses = is_nearer or placing >= bar, is_further or placing <= -bar
    if gains and losses:
        return "mixed"
    if gains:
        return "better"
    return "worse" if losses else NO_VERDICT


def _is_placed(side: str) -> pl.Expr:
    return pl.col(f"{side}_resolved_lat").is_not_null()


def _is_evidence() -> pl.Expr:
    is_copy = pl.any_horizontal(pl.col(f"{side}_split").eq_missing(Split.COPY.value) for side in SIDES)
    return pl.col("paired") & ~is_copy


def _with_gains(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Accuracy is judged on the rows that both place, so abstaining cannot improve it."""
    is_scored = _is_evidence() & pl.col("old_error_m").is_not_null() & pl.col("new_error_m").is_not_null()
    # To the millimetre, below which file formats differ.
    old, new = (pl.when(is_scored).then(pl.col(f"{side}_error_m").round(3)) for side in SIDES)
    # One distance from both sides' errors favours neither, and so needs no held-out rows.
    errors = pl.concat(rows.select("locale", error=error) for error in (old, new))
    reach = errors.group_by("locale").agg(reach=pl.col("error").quantile(float(method.levels[0]), "lower"))
    rows = rows.join(reach, "locale", maintain_order="left")
    is_better, is_worse = (pl.col("change").eq_missing(kind.value) for kind in (Change.BETTER, Change.WORSE))
    return rows.with_columns(
        placing=pl.when(_is_evidence()).then(_difference(_is_placed("new"), _is_placed("old"))),
        nearness=pl.when(is_scored).then(_difference(is_better, is_worse)),
        tail=_difference(new <= pl.col("reach"), old <= pl.col("reach")),
    )


def _difference(gains: pl.Expr, losses: pl.Expr) -> pl.Expr:
    return gains.cast(pl.Float64) - losses.cast(pl.Float64)


def _point(prefix: str) -> pl.Expr:
    """One number for a point, to about 10 cm."""
    lat, lon = (((pl.col(f"{prefix}_{axis}") + 180) * 1e6).round().cast(pl.Int64) for axis in ("lat", "lon"))
    return lat * 2**30 + lon


def _with_clusters(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds each test's clusters, and `placing_unit`: what its verdict on abstention counts as independent."""
    towns = _towns(rows)
    rows = rows.with_columns(pl.Series(f"{test}_cluster", towns.merged(rows[test].to_numpy())) for test in TESTS)
    # Where the errors stayed and abstention moved one way, there is no luck of towns to allow for: one side is
    # the other, less some answers. So even one lost city makes a verdict.
    is_steady = pl.col("nearness").abs().mean().fill_null(0).over("locale") <= EXCEPTIONS
    moves = rows.select(pl.col("placing").filter(is_steady)).to_series()
    gained, lost = int((moves > 0).sum()), int((moves < 0).sum())
    is_pure = is_steady & pl.lit(min(gained, lost) <= EXCEPTIONS * (gained + lost))
    own_point = pl.coalesce(_point("true"), pl.int_range(pl.len()))
    return rows.with_columns(placing_unit=pl.when(is_pure).then(own_point).otherwise("placing_cluster"))


def _towns(rows: pl.DataFrame) -> Towns:
    """Rows that share both pins. A row with one pin joins the others at that pin."""
    pins = rows.select(
        locale=pl.col("locale").rank("dense").cast(pl.Int64),
        old=_point("old_resolved"),
        new=_point("new_resolved"),
        lat=pl.coalesce(TRUE.lat, "old_resolved_lat", "new_resolved_lat", 0.0),
        lon=pl.coalesce(TRUE.lon, "old_resolved_lon", "new_resolved_lon", 0.0),
        own=pl.coalesce(_point("true"), pl.int_range(pl.len())),
    )
    for side, other in (SIDES, SIDES[::-1]):
        partners = pins.drop_nulls(SIDES).group_by("locale", other).agg(partner=pl.col(side).min())
        pins = pins.join(partners, ["locale", other], "left", maintain_order="left")
        pins = pins.with_columns(pl.coalesce(side, "partner")).drop("partner")
    has_no_pin = pl.col("old").is_null() & pl.col("new").is_null()
    pins = pins.with_columns(old=pl.when(has_no_pin).then("own").otherwise("old"))
    key = ["locale", *SIDES]
    towns = pins.group_by(key).agg(pl.col("lat", "lon").median()).sort(key).with_row_index("town")
    of_row = pins.join(towns.select(*key, "town"), key, "left", nulls_equal=True, maintain_order="left")["town"]
    return Towns(of_row.cast(pl.Int64).to_numpy(), *(towns[name].to_numpy() for name in ("locale", "lat", "lon")))


def _tests(rows: pl.DataFrame) -> list[Evidence]:
    units = ("placing_unit", "nearness_cluster", "tail_cluster")
    return [
        paired.evidence(rows[test].to_numpy(), rows[unit].to_numpy()) for test, unit in zip(TESTS, units, strict=True)
    ]


def _shifts(rows: pl.DataFrame, method: Method) -> dict[str, Shift]:
    """For one locale. A row is never judged by a radius that it helped to set."""
    level, confidence = method.levels[0], method.confidence
    clusters = _coarsest_clusters(rows)
    counts = rows.select(_is_evidence()).to_series().to_numpy()
    splits = [rows[f"{side}_split"] for side in SIDES]
    errors = [rows[f"{side}_error_m"].to_numpy() for side in SIDES]
    abstains = [rows[f"{side}_resolved_lat"].is_null().to_numpy() for side in SIDES]
    calibrates = [_is_among(split, Split.CALIBRATION, Split.TRAINING) for split in splits]
    scores = np.where(calibrates, errors, np.nan)

    old_radii = paired.radii_without_each(scores[0], level, confidence)
    is_labelled = rows[TRUE.lat].is_not_null().to_numpy()
    is_judged = counts & is_labelled & np.isfinite(old_radii).all()
    within = [error <= old_radii for error in errors]

    inside = [_is_among(rows[f"{side}_status"], Status.COVERED) for side in SIDES]
    is_tested = np.array([_is_among(split, Split.TEST) for split in splits])
    is_held_out = (is_tested | abstains).all(axis=0)
    # Rows placed by both are held out a quarter of the time, by one a half, and by neither always.
    weights = _standing_for_all(is_held_out, abstains[0] + 2 * abstains[1], counts)
    return {
        "radius_m": paired.radius_shift(scores[0], scores[1], clusters, level, confidence),
        "abstention": paired.share_shift(abstains[0], abstains[1], rows["paired"].to_numpy().astype(float), clusters),
        "end_to_end": paired.share_shift(inside[0], inside[1], weights, clusters),
        "within_old_radius": paired.share_shift(within[0], within[1], is_judged.astype(float), clusters),
    }


def _coarsest_clusters(rows: pl.DataFrame) -> Ints:
    coarsest = min((rows[f"{test}_cluster"] for test in TESTS), key=pl.Series.n_unique)
    return (coarsest.rank("dense").cast(pl.Int64) - 1).to_numpy()


def _is_among(values: pl.Series, *wanted: str) -> Bools:
    return values.is_in([str(each) for each in wanted]).fill_null(False).to_numpy()


def _standing_for_all(is_held_out: Bools, stratum: Ints, counts: Bools) -> Floats:
    """Weights by which the held-out rows stand for their whole stratum. All are 0 if a stratum has none."""
    chosen = is_held_out & counts
    sizes, held_out = np.bincount(stratum, counts), np.bincount(stratum, chosen)
    if (held_out[sizes > 0] == 0).any():
        return np.zeros(len(stratum))
    return np.where(chosen, (sizes / np.maximum(1, held_out))[stratum], 0)
