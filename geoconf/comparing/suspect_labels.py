"""Labels that need a second look: several geocoders agree with each other, and not with them."""

from itertools import combinations

import polars as pl

from geoconf.comparing.pairing import Paired
from geoconf.geodesy.earth import SPHERE
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.layer import Layer, point_at, table_layer

FEWEST_SERVICES = 3
# A pin is far from a label beyond this many typical errors of its locale, and beyond `LEAST_FAR_M`.
FAR_ERRORS = 5
LEAST_FAR_M = 100.0
# A pin that serves several places, as a town's centroid does, must miss by this many of its usual errors.
FAR_ERRORS_OF_SHARED_PIN = 10
# Pins agree when this many times nearer to each other than to the label.
NEARER = 5
# Two geocoders are one service if most of their pins are this close.
SAME_PIN_M = 1.0
QUERIES_SAMPLED = 2_000

ERROR = pl.col("error_m")
N_SERVICES = pl.col("service").n_unique()


def suspect_labels(paired: Paired, are_one_service: bool) -> Layer:
    """The layer `suspect_labels`: a point at each doubtful label, the furthest first.

    Releases of one service are a single witness, however well they agree.
    """
    services = [0] * len(paired.names) if are_one_service else services_of(paired)
    pins = _pins_of_doubtful_rows(paired, services)
    groups = _largest_groups(pins.filter("is_far"))
    support = _support_for_labels(groups, pins)
    suspects = groups.join(support, "query_no", "left")
    suspects = suspects.with_columns(pl.col("n_with_truth").fill_null(0))
    suspects = suspects.filter(pl.col("n_agreeing") > pl.col("n_with_truth"))
    furthest_first = suspects.sort(-ERROR, "query_no")
    table = furthest_first.select(
        "id",
        "label",
        "locale",
        *TRUE,
        agreed_lat=RESOLVED.lat,
        agreed_lon=RESOLVED.lon,
        distance_m=ERROR.round(2),
        n_agreeing=pl.col("n_agreeing").cast(pl.Int64),
        n_with_truth=pl.col("n_with_truth").cast(pl.Int64),
        geocoders="geocoders",
    )
    return table_layer("suspect_labels", table, point_at("true"))


def _pins_of_doubtful_rows(paired: Paired, services: list[int]) -> pl.DataFrame:
    """A line for each pin of the rows that enough geocoders miss by far, with whether it `is_far`."""
    errors = pl.DataFrame({str(at): own["error_m"] for at, own in enumerate(paired.answers)})
    typical = (
        errors.with_columns(paired.rows["locale"])
        .group_by("locale")
        .agg(typical=pl.concat(pl.col(name) for name in errors.columns).median())
    )
    rows = paired.rows.select("id", "label", "locale", *TRUE).with_row_index("query_no")
    rows = rows.join(typical, "locale", "left", maintain_order="left")
    far_m = (FAR_ERRORS * rows["typical"]).clip(LEAST_FAR_M)
    n_far = pl.select(pl.sum_horizontal(own > far_m for own in errors)).to_series()
    is_doubtful = n_far >= FEWEST_SERVICES

    found = []
    for name, service, own in zip(paired.names, services, paired.answers, strict=True):
        pins = rows.hstack(own.select(*RESOLVED, "error_m")).with_columns(
            far_m=far_m, is_doubtful=is_doubtful
        )
        doubtful = pins.filter("is_doubtful").select(RESOLVED)
        pins = pins.join(doubtful, RESOLVED, "semi", maintain_order="left").drop_nulls("error_m")
        is_unshared = pl.len().over(RESOLVED) == 1
        usual = ERROR.quantile(0.5, "lower").over(RESOLVED)
        is_unusual = FAR_ERRORS_OF_SHARED_PIN * usual < ERROR
        is_far = (pl.col("far_m") < ERROR) & (is_unshared | is_unusual)
        pins = pins.with_columns(is_far=is_far, geocoder=pl.lit(name), service=pl.lit(service))
        found.append(pins.filter("is_doubtful"))
    return pl.concat(found)


def services_of(paired: Paired) -> list[int]:
    """For each geocoder, the position of the first one that mostly gives the same pins."""
    labelled = paired.rows["is_labelled"].arg_true()
    sampled = labelled.gather_every(max(1, len(labelled) // QUERIES_SAMPLED))
    pins = [own.select(RESOLVED)[sampled] for own in paired.answers]
    services = list(range(len(pins)))
    for earlier, later in combinations(range(len(pins)), 2):
        is_same = _metres_apart(pins[earlier], pins[later]).drop_nulls() <= SAME_PIN_M
        if is_same.sum() * 2 > len(is_same):
            services[later] = services[earlier]
    return services


def _largest_groups(far: pl.DataFrame) -> pl.DataFrame:
    """For each query with enough agreement, the pin at the heart of it, and who agrees."""
    others = far.select("query_no", "service", *RESOLVED, other="geocoder")
    pairs = far.drop("service").join(others, "query_no", maintain_order="left_right")
    theirs = pairs.select(pl.col(f"{name}_right").alias(name) for name in RESOLVED)
    pairs = pairs.with_columns(apart_m=_metres_apart(pairs, theirs))
    agreeing = pairs.filter(pl.col("apart_m") * NEARER <= ERROR)
    groups = agreeing.group_by("query_no", "geocoder", maintain_order=True).agg(
        pl.col("id", "label", "locale", *TRUE, *RESOLVED, "error_m").first(),
        n_agreeing=N_SERVICES,
        spread_m=pl.col("apart_m").mean(),
        geocoders=pl.col("other").str.join(", "),
    )
    groups = groups.filter(pl.col("n_agreeing") >= FEWEST_SERVICES)
    ranked = groups.sort("n_agreeing", "spread_m", descending=[True, False], maintain_order=True)
    return ranked.unique("query_no", keep="first")


def _support_for_labels(groups: pl.DataFrame, pins: pl.DataFrame) -> pl.DataFrame:
    """How many services agree as closely with the label as the group does with its pin."""
    distances = groups.select("query_no", distance_m="error_m")
    near = pins.join(distances, "query_no").filter(pl.col("distance_m") >= ERROR * NEARER)
    return near.group_by("query_no").agg(n_with_truth=N_SERVICES)


def _metres_apart(one: pl.DataFrame, other: pl.DataFrame) -> pl.Series:
    first = one.select(RESOLVED).to_numpy()
    second = other.select(RESOLVED).to_numpy()
    metres = SPHERE.distance(*first.T, *second.T)
    return pl.Series(metres, nan_to_null=True)
