"""Circles cut to boundaries: their score, shapes, savings, notices and storage.

A true point is usually in the same town as its pin, so most of a circle beyond that town is wasted.
A cut region is the part of the circle inside the pin's polygon, joined with a smaller circle that is
kept whole. cut_weights.py chooses how much smaller. docs/boundaries.md explains it for users.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import ROUNDING_GUARD, Floats, Ints
from geoconf.errors import GeoconfError
from geoconf.geodesy.circles import joined
from geoconf.geodesy.clipping import cut_circles
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE, PointColumns
from geoconf.model.notice import Group, Listed, Locale, Notice
from geoconf.model.observations import is_placed
from geoconf.options import Method
from geoconf.regions.circle import Circle
from geoconf.regions.cut_weights import Weights, choose_weights
from geoconf.regions.region import INNER_RADIUS, PageData, Region
from geoconf.regions.union import Union

WEIGHTS = Weights._fields
CUT_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    **dict.fromkeys(WEIGHTS, pl.Float64),
    # How many training rows chose the weights.
    "n_choosing": pl.Int64,
    # One for each level; null where the radius is unbounded.
    "mean_areas_km2": pl.List(pl.Float64),
    "areas_saved": pl.List(pl.Float64),
}
# These bound the time that a fit takes: rows that choose a group's weights, and rows whose areas are
# measured, in all and at least in each group.
MOST_CHOOSING_ROWS = 3000
MEASURED_ROWS = 1000
FEWEST_MEASURED_IN_A_GROUP = 100
# This bounds the time that a map takes. With more centres, its cards give no area.
MOST_MEASURED_CENTERS = 5000


@dataclass(frozen=True, eq=False)
class Cut(Region):
    """Every point of the pin's polygon within the full radius, and every point within the inner radius.

    The inner radius is the full radius divided by the group's weight. A row with several candidates
    gets such a shape round each.
    """

    # The region before it is cut: a circle, or a union of circles.
    whole: Region
    # A line for each group, with `CUT_TYPES`. Any other group has plain circles.
    groups: pl.DataFrame
    # None in a calibration that was loaded without its layer, which can then neither score nor draw.
    polygons: Polygons | None = None

    kind = "cut"
    needs_training = True
    has_area_field = True
    radius_fields = (INNER_RADIUS,)
    radius_columns = ("full_radius_m",)
    table_fields = ("mean_area_km2", "outside_weight", "area_saved")

    @classmethod
    def is_asked_for(cls, method: Method, has_boundaries: bool) -> bool:
        """Return whether the user gave a boundary layer."""
        return has_boundaries

    @classmethod
    def of(cls, method: Method) -> Self:
        """Return a region in which no group is cut yet."""
        whole = Union.of(method) if method.candidates > 1 else Circle.of(method)
        return cls(whole.earth, whole, pl.DataFrame(schema=CUT_TYPES))

    def with_boundaries(self, polygons: Polygons | None) -> Self:
        """Return the region with the layer that it is cut to."""
        return replace(self, polygons=polygons)

    @property
    def layer(self) -> Polygons:
        """The outlines that both score and draw the regions. It is an error if the user gave no layer."""
        if self.polygons is None:
            raise GeoconfError("These regions are cut to a layer. Give it with --boundaries LAYER.")
        return self.polygons.outlined

    @property
    def fields(self) -> tuple[str, ...]:
        """The same fields as the uncut region has."""
        return self.whole.fields

    @property
    def shape_columns(self) -> tuple[str, ...]:
        """The uncut region's columns, the weights, the pin's polygon, and how far that extends."""
        own = (*WEIGHTS, "pin_weight", "least_weight", "pin_polygon", "reach_m")
        return (*self.whole.shape_columns, *own)

    @property
    def error_origin(self) -> PointColumns:
        """The same point as for the uncut region."""
        return self.whole.error_origin

    @property
    def most_pins(self) -> int:
        """As many pins as the uncut region has."""
        return self.whole.most_pins

    def fit(self, training: pl.DataFrame, method: Method, fewest_rows: int) -> Self:
        """Return the region with weights chosen for each group that has enough training rows."""
        lines = []
        for key, group in training.group_by(GROUP_KEY, maintain_order=True):
            progress.checkpoint()
            if len(group) >= fewest_rows:
                group = group.head(MOST_CHOOSING_ROWS)
                scores_with = partial(self._scores_with, group)
                weights = choose_weights(group, scores_with, self.earth, self.layer, method)
                lines.append((*key, *weights, len(group), None, None))
        return replace(self, groups=pl.DataFrame(lines, CUT_TYPES, orient="row"))

    def for_scale_model(self, rows: pl.DataFrame, first_split: pl.Series) -> pl.DataFrame:
        """Return the rows with errors as scores, and no split where the pin is in the wrong polygon.

        Such a row says nothing of how large the right town is, and a few of them would give similar
        rows regions of hundreds of kilometres. Rows that are not cut keep `first_split`, so useless
        boundaries leave the adaptive radii as they were.
        """
        has_polygon = pl.col("reach_m") > 0
        is_inside = pl.col("score") == pl.col("error_m")
        split = pl.when(~has_polygon).then(first_split).when(is_inside).then("split")
        return rows.with_columns(split=split, score="error_m")

    def with_savings(
        self,
        rows: pl.DataFrame,
        groups: pl.DataFrame,
        radii: Sequence[pl.Expr],
        plain_radii: Callable[[], Sequence[pl.Expr]],
    ) -> Self:
        """Return the region with each group's mean area, and the share saved against plain circles.

        Both are measured on the polygons of a systematic sample of the group's placed rows.
        """
        size = max(FEWEST_MEASURED_IN_A_GROUP, MEASURED_ROWS // len(groups))
        sample = _systematic_sample(rows, size)
        keys = groups.select(GROUP_KEY)
        areas, savings = [], []
        for radius, plain_radius in zip(radii, plain_radii(), strict=True):
            area = _mean_areas(keys, sample, self, radius)
            plain_area = _mean_areas(keys, sample, self.whole, plain_radius)
            areas.append(area)
            savings.append((1 - area / plain_area).round(4))
        measured = keys.join(self.groups, GROUP_KEY, "left", maintain_order="left").with_columns(
            pl.col(WEIGHTS).fill_null(1.0),
            pl.col("n_choosing").fill_null(0),
            mean_areas_km2=pl.concat_list(areas),
            areas_saved=pl.concat_list(savings),
        )
        return replace(self, groups=measured.select(list(CUT_TYPES)))

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score the rows as if uncut. The weights depend on the group, which is not known yet."""
        return self.whole.scored(rows)

    def scored_in_groups(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score each row by its distance, times the weight if the true point is outside the pin's polygon."""
        rows = self._weighted(rows)
        pins = self._scored_pins(rows)
        pins = pins.with_columns(reach_m=self._reaches(pins))
        by_row = pins.group_by("owner").agg(
            pl.min("score"),
            pl.max("reach_m"),
            pin_weight=pl.first("weight"),
            pin_polygon=pl.first("polygon").cast(pl.Int32),
            least_weight=pl.min("weight"),
        )
        owners = rows.select(owner=pl.row_index())
        found = owners.join(by_row, "owner", "left", maintain_order="left")
        return rows.with_columns(found.drop("owner"))

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return each pin with its `weight` and its `polygon`, which is -1 if it has none or is not cut."""
        pins = self.whole.pins(rows)
        weights = rows.select(WEIGHTS)[pins["owner"]]
        outside = weights["outside_weight"].to_numpy()
        bare = weights["bare_weight"].to_numpy()
        if self.most_pins == 1 and "pin_polygon" in rows.columns:
            # Scoring has already found it.
            polygon = rows["pin_polygon"].gather(pins["owner"]).cast(pl.Int64).to_numpy()
        else:
            is_cut = outside > 1
            lat, lon, which = _distinct_points(pins.filter(is_cut))
            polygon = np.full(len(pins), NOWHERE)
            polygon[is_cut] = self.layer.locate(lat, lon)[which]
        weight = np.where(polygon < 0, bare, outside)
        return pins.with_columns(polygon=polygon, weight=weight)

    def radii(self, full: pl.Expr) -> dict[str, pl.Expr]:
        """Return the radii. `radius_m` is less than `full` if the polygon and the inner circle both end sooner."""
        whole = full / pl.col("least_weight") * ROUNDING_GUARD
        farthest = pl.max_horizontal(whole, "reach_m")
        return {
            "radius_m": pl.when(farthest < full).then(farthest).otherwise(full),
            INNER_RADIUS: full / pl.col("pin_weight"),
            "full_radius_m": full,
        }

    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """Return one shape for each line: the union of its pins' cut circles."""
        pins = self.pins(circles)
        if (pins["weight"] == 1).all():
            return self.whole.shapes(circles)
        owner = pins["owner"].to_numpy()
        full = circles["full_radius_m"].to_numpy()[owner]
        index = pins["polygon"].to_numpy()
        members = cut_circles(
            self.earth,
            pins["lat"].to_numpy(),
            pins["lon"].to_numpy(),
            inner=full / pins["weight"].to_numpy(),
            outer=full,
            layer=self.layer,
            index=index,
            # The row's reach is that of its farthest-reaching candidate, so it bounds each one's.
            reach=np.where(index < 0, 0, circles["reach_m"].to_numpy()[owner]),
        )
        if len(members) > len(circles):
            members = joined(members, np.bincount(owner))
        return Shapes.of_polygons(members)

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield the uncut region's columns, since the pins and the group decide the rest of the shape."""
        return self.whole.identity(rows)

    @property
    def is_plain(self) -> bool:
        """Whether every group kept plain circles."""
        return bool((self.groups["outside_weight"] == 1).all())

    @property
    def has_savings(self) -> bool:
        """Whether any group's circles are cut."""
        return not self.is_plain

    @property
    def guarantee_clause(self) -> str | None:
        """Says that the guarantee is for the cut shape, unless no group is cut."""
        uncut = self.whole.guarantee_clause
        if self.is_plain:
            return uncut
        cut = "with circles cut to the boundaries where that helps"
        return f"{uncut}, {cut}" if uncut else cut

    def with_table_columns(self, lines: pl.DataFrame, level: int) -> pl.DataFrame:
        """Return the lines with each group's weight, and the areas that the audit measured."""
        figures = self.groups.select(
            *GROUP_KEY,
            "outside_weight",
            mean_area_km2=pl.col("mean_areas_km2").list.get(level, null_on_oob=True),
            area_saved=pl.col("areas_saved").list.get(level, null_on_oob=True),
        )
        lines = lines.drop("mean_area_km2").join(figures, GROUP_KEY, "left", maintain_order="left")
        return lines.with_columns(nearest_miss_m=pl.col("radius_m") / pl.col("outside_weight"))

    def notices(self, grouped: bool, rows_to_fit: int) -> list[Notice]:
        """Return notices that name the groups where the boundaries saved nothing, and say why."""
        saved = pl.col("areas_saved").list.first()
        was_tried = pl.col("n_choosing") > 0
        is_cut = pl.col("outside_weight") > 1
        bounded = self.groups.filter(saved.is_not_null())
        notices = []
        if len(untried := bounded.filter(~was_tried)):
            notice = Notice(
                "boundaries_untried",
                "Too few labelled rows to try the boundaries in {groups}, so the circles there are "
                "plain. It takes about {rows}.",
                groups=_names(untried, grouped),
                rows=rows_to_fit,
            )
            notices.append(notice)
        if len(uncut := bounded.filter(was_tried, ~is_cut)):
            notice = Notice(
                "boundaries_unused",
                "The boundaries did not help in {groups}, so the circles there are plain. They help "
                "where nearly all true points lie in their pin's polygon, and most of a circle does not.",
                groups=_names(uncut, grouped),
            )
            notices.append(notice)
        if len(no_smaller := bounded.filter(is_cut, saved <= 0)):
            notice = Notice(
                "boundaries_saved_nothing",
                "The boundaries did not help in {groups}: at the primary level the cut regions came out "
                "no smaller than plain circles.",
                groups=_names(no_smaller, grouped),
            )
            notices.append(notice)
        return notices

    def page_data(self, centers: pl.DataFrame, radii: list[pl.Series]) -> PageData:
        """Return the polygons in use, and each pin's centre, point, polygon and weight in hundredths.

        The areas are those of the layer's shapes, since the page may simplify its polygons.
        """
        pins = self.pins(centers)
        index = pins["polygon"].to_numpy()
        used = np.unique(index[index != NOWHERE])
        among_used = np.where(index == NOWHERE, NOWHERE, np.searchsorted(used, index))
        columns = {
            "cutCenter": pins["owner"],
            "cutLat": pins["lat"],
            "cutLon": pins["lon"],
            "cutPolygon": pl.Series(among_used),
            "cutWeight": (pins["weight"] * 100).round().cast(pl.Int64),
            "centerReach": centers["reach_m"].cast(pl.Float32),
        }
        if len(used) and len(centers) <= MOST_MEASURED_CENTERS:
            for level, full in enumerate(radii):
                columns[f"centerArea{level}"] = self._areas_km2(centers, full)
        return PageData(columns, {"boundary": self.layer.shapes[used]})

    def _areas_km2(self, centers: pl.DataFrame, full: pl.Series) -> pl.Series:
        """Return each centre's area, which is NaN where its radius is unbounded."""
        is_bounded = full.is_finite().fill_null(False)
        circles = centers.with_columns(full_radius_m=full).filter(is_bounded)
        circles = circles.with_columns(**self.radii(pl.col("full_radius_m")))
        areas = np.full(len(centers), np.nan, np.float32)
        areas[is_bounded.to_numpy()] = self.shapes(circles).areas_km2(self.earth)
        return pl.Series(areas)

    def to_document(self) -> dict[str, Any]:
        """Return each group's weights and areas. The polygons are never stored."""
        return {"cuts": self.groups.to_dicts()}

    def restored(self, document: Mapping[str, Any]) -> Self:
        """Return the region with its stored weights and areas, but without its polygons."""
        groups = pl.DataFrame(document["cuts"], CUT_TYPES)
        weights = pl.col(WEIGHTS)
        is_weight = (weights.is_finite() & weights.ge(1)).fill_null(False)
        is_sound = pl.all_horizontal(is_weight, pl.struct(GROUP_KEY).is_unique())
        if groups.is_empty() or not groups.select(is_sound.all()).item():
            raise ValueError("a group of the cut regions is repeated, or has no proper weight")
        return replace(self, groups=groups)

    def _scores_with(self, placed: pl.DataFrame, weights: Weights) -> pl.Series:
        """Return the scores that these weights would give to rows that all have a pin."""
        pins = self._scored_pins(placed.with_columns(**weights._asdict()))
        return pins.group_by("owner", maintain_order=True).agg(pl.min("score"))["score"]

    def _weighted(self, rows: pl.DataFrame) -> pl.DataFrame:
        weights = rows.select(GROUP_KEY).join(self.groups, GROUP_KEY, "left", maintain_order="left")
        return rows.with_columns(weights.select(WEIGHTS).fill_null(1.0))

    def _scored_pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        pins = self.pins(rows)
        truth = rows.select(TRUE)[pins["owner"]]
        lat, lon = (truth[name].to_numpy() for name in TRUE)
        distance = self.earth.distance(pins["lat"].to_numpy(), pins["lon"].to_numpy(), lat, lon)
        index = pins["polygon"].to_numpy()
        is_asked = (index >= 0) & ~np.isnan(distance)
        is_inside = is_asked.copy()
        is_inside[is_asked] = self.layer.holds(index[is_asked], lat[is_asked], lon[is_asked])
        scores = np.where(is_inside, distance, distance * pins["weight"].to_numpy())
        return pins.with_columns(score=pl.Series(scores, nan_to_null=True))

    def _reaches(self, pins: pl.DataFrame) -> Floats:
        """Return the metres from each pin to the farthest point of its polygon, or 0 without one."""
        polygon = pins["polygon"].to_numpy()
        held = polygon >= 0
        lat, lon, which = _distinct_points(pins.filter(held))
        index = np.empty(len(lat), np.int64)
        index[which] = polygon[held]
        reach = np.zeros(len(pins))
        reach[held] = self.layer.reach(self.earth, index, lat, lon)[which]
        return reach


def _distinct_points(pins: pl.DataFrame) -> tuple[Floats, Floats, Ints]:
    """Return the distinct latitudes and longitudes, and each pin's position among them."""
    points = pins.select("lat", "lon")
    distinct = points.unique().with_row_index()
    found = points.join(distinct, ["lat", "lon"], "left", maintain_order="left")
    return distinct["lat"].to_numpy(), distinct["lon"].to_numpy(), found["index"].to_numpy()


def _systematic_sample(rows: pl.DataFrame, size: int) -> pl.DataFrame:
    """Return about `size` placed rows of each group, taken at even steps from south to north."""
    keys = rows.with_row_index().filter(is_placed).select("index", "group_no", "scale", *RESOLVED)
    ordered = keys.sort(pl.col(RESOLVED).round(6), "scale")
    is_taken = pl.int_range(pl.len()) % (pl.len() // size).clip(1) == 0
    return rows[ordered.filter(is_taken.over("group_no"))["index"]]


def _mean_areas(
    groups: pl.DataFrame, rows: pl.DataFrame, region: Region, radius: pl.Expr
) -> pl.Series:
    """Return each group's mean area in km², or null where its radius is unbounded."""
    circles = rows.with_columns(**region.radii(radius)).drop_nulls("radius_m")
    areas = region.shapes(circles).areas_km2(region.earth)
    means = circles.with_columns(area=areas).group_by(GROUP_KEY).agg(pl.mean("area"))
    return groups.join(means, GROUP_KEY, "left", maintain_order="left")["area"]


def _names(groups: pl.DataFrame, grouped: bool) -> Listed:
    """Return the groups' names for a notice, or only their locales if locales are not divided."""
    names = [
        Notice("group", "{locale} {group}", locale=Locale(locale), group=Group(group))
        if grouped
        else Locale(locale)
        for locale, group in groups.select(GROUP_KEY).iter_rows()
    ]
    return Listed(names, most=6)
