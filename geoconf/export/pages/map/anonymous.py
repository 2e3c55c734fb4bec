"""A map with no position finer than about 1 km, and nothing that stands for under five rows."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from geoconf import limits
from geoconf.calibration.fitted import GROUP_KEY
from geoconf.export.pages.map import of_audit
from geoconf.export.pages.map.content import MapContent, Pointer
from geoconf.export.pages.map.counting import aggregated
from geoconf.export.pages.map.plots import plots_of
from geoconf.export.report import Cell, Line, Report
from geoconf.export.sharing import ABOUT_GROUPS, Sharing
from geoconf.export.sharing.personal import PERSONAL
from geoconf.findings.finding import Finding, Kind
from geoconf.layers.judged import Judged
from geoconf.table.fields import ALL, RESOLVED, TRUE
from geoconf.table.schema import is_readable
from geoconf.units import counted, level_text

FEWEST = 5
# 1.7 km from south to north.
FINEST_DEGREES = 1 / 64
WIDEST_DEGREES = 32
METRES_A_DEGREE = 111_200
SMALL_GROUPS, THE_REST = "(small groups)", "(others)"
SMALL_COUNT = re.compile(r"(?<![\d,.])\b[1-4](?= (?:of|placed|abstained|invalid|(?:\w+ )?rows?)\b)")
HOLDS = f"counts of {FEWEST} rows or more on a grid of at least 1 km, and no id, label, address or true point"
# These say nothing of where a point lies.
TOLD_IN_FULL = (Kind.ABSTENTIONS, Kind.MISSES, *ABOUT_GROUPS)
# Columns of the table that describe the errors of however few rows have a true point.
ERROR_HEADERS = ("median", "gross")

_ENOUGH = pl.col("n_rows") >= FEWEST


def content_of(
    judged: Judged, radii: pl.DataFrame, report: Report, findings: list[Finding], sharing: Sharing
) -> MapContent:
    """Only the primary level, since each further one would cut the counts smaller."""
    sharing = sharing.with_groups(judged.fitted, judged.tally.groups)
    members = _with_shown_groups(of_audit.groups_of(judged, radii), sharing)
    counts, size = aggregated(_rows(judged, members, sharing), FINEST_DEGREES, of_audit.MOST_AGGREGATES)
    placed = _gathered(counts.drop_nulls(TRUE.lat), size)
    centers = _centers(placed)
    at_centers = placed.join(centers.drop("place", "n_rows", "cell_m"), ["group", *RESOLVED])
    placed_marks = at_centers.group_by("center_id", "group", "category_0").agg(pl.sum("n_rows"))
    marks = pl.concat([placed_marks, _abstentions(counts.filter(pl.col(TRUE.lat).is_null()))], how="diagonal")
    nowhere = pl.lit(None, pl.Float64)
    marks = marks.sort(marks.columns).with_columns(true_lat=nowhere, true_lon=nowhere)

    kept = members.filter(_ENOUGH)
    locales = set(judged.tally.locales.filter(_ENOUGH)["locale"])
    told = [each for each in findings if each.n_rows >= FEWEST and each.locale in locales]
    errors = judged.tally.errors.filter(pl.col("n") >= FEWEST)
    primary = radii.filter(level_no=1).join(kept, GROUP_KEY, "semi").select("locale", "level_no", "radius_m")
    method = judged.fitted.method
    return MapContent(
        _report(_without_few_errors(report, judged), members.filter(~_ENOUGH), sharing),
        method.earth,
        [level_text(method.levels[0])],
        of_audit.CATEGORIES,
        _shown_groups(members),
        centers,
        marks,
        pointers=[Pointer(_sentence(each, sharing), sharing.locale(each.locale), None) for each in told],
        plots=plots_of(sharing.renamed(errors), sharing.renamed(primary)),
        remark=_banner(int(members["n_rows"].sum()) - int(marks["n_rows"].sum())),
    )


def _banner(n_left_out: int) -> str:
    banner = (
        f"This map is anonymous: it holds {HOLDS}. Rings lie among their rows' resolved points, so no circle is "
        "drawn. Smaller locales, groups, findings and plot bars are left out."
    )
    if not n_left_out:
        return f"{banner} The legend counts every readable row."
    rows = counted(n_left_out) if n_left_out >= FEWEST else f"Under {FEWEST} rows"
    return (
        f"{banner} {rows} are not drawn, having too few others of their status near them. "
        "The legend leaves them out too, so it can understate misses."
    )


def _with_shown_groups(groups: pl.DataFrame, sharing: Sharing) -> pl.DataFrame:
    """Each group, with the number and the names of the one that it is shown as. Small ones merge."""
    shown = sharing.renamed(groups)
    large_locale = pl.col("n_rows").sum().over("locale") >= FEWEST
    small_in_locale = pl.col("n_rows").filter(~_ENOUGH).sum().over("locale")
    apart = large_locale & (_ENOUGH | (small_in_locale >= FEWEST))
    shown = shown.select(
        shown_locale=pl.when(apart).then("locale").otherwise(pl.lit(THE_REST)),
        shown_name=pl.when(_ENOUGH).then("group_name").when(apart).then(pl.lit(SMALL_GROUPS)).otherwise(pl.lit(ALL)),
        guarantee=pl.when(_ENOUGH).then("guarantee").otherwise(pl.lit("")),
    )
    number = pl.struct("shown_locale", "shown_name").rank("dense") - 1
    return groups.drop("guarantee").hstack(shown).with_columns(group=number)


def _shown_groups(members: pl.DataFrame) -> pl.DataFrame:
    """With no thresholds: a circle around a moved point would guarantee nothing."""
    groups = members.unique("group").sort("group")
    none = pl.concat_list(pl.lit(None, pl.Float64))
    return groups.select("guarantee", locale="shown_locale", group_name="shown_name").with_columns(thresholds=none)


def _rows(judged: Judged, members: pl.DataFrame, sharing: Sharing) -> Iterator[pl.DataFrame]:
    named = sharing.names_places and judged.rows.n_rows <= limits.MAP_ROWS
    harmless = ~pl.col("place").str.contains(PERSONAL) & pl.col(RESOLVED.lat).is_not_null()
    numbers = members.lazy().select(*GROUP_KEY, "group")
    for batch in judged.rows:
        rows = batch.filter(is_readable).join(numbers, GROUP_KEY)
        yield rows.select(
            "group",
            "reason",
            category_0=of_audit.category(judged.fitted, 0),
            place=pl.when(harmless & named).then("place"),
            # A mark's position goes by these names. The limits keep a cell's middle on the globe.
            true_lat=pl.col(RESOLVED.lat).clip(-89.9, 89.9),
            true_lon=pl.col(RESOLVED.lon).clip(-180, 179.999),
        ).collect()


def _snapped(lat: pl.Expr, lon: pl.Expr, size: float) -> tuple[pl.Expr, pl.Expr]:
    """The middle of a point's cell. Towards the poles cells span more degrees, to stay over 1 km wide."""
    middle = ((lat / size).floor() + 0.5) * size
    doublings = (0.6 / middle.radians().cos().abs()).log(2).ceil().clip(0, 9)
    width = pl.max_horizontal(size, FINEST_DEGREES * 2**doublings)
    return middle, ((lon / width).floor() + 0.5) * width


def _gathered(counts: pl.DataFrame, size: float) -> pl.DataFrame:
    """The counts that find enough others of their group and status, in the smallest cell where they do.

    Each moves to the mean of those, snapped to the finest grid, as a large cell's middle can be far out at sea.
    """
    settled = []
    while size <= WIDEST_DEGREES:
        cell_lat, cell_lon = _snapped(pl.col(TRUE.lat), pl.col(TRUE.lon), size)
        counts = counts.with_columns(cell_lat=cell_lat, cell_lon=cell_lon)
        alike = ["group", "category_0", "cell_lat", "cell_lon"]
        total = pl.col("n_rows").sum().over(alike)
        means = {axis: (pl.col(f"true_{axis}") * pl.col("n_rows")).sum().over(alike) / total for axis in ("lat", "lon")}
        counts = counts.with_columns(**means, enough=total >= FEWEST)
        lat, lon = _snapped(pl.col("lat"), pl.col("lon"), FINEST_DEGREES)
        moved = counts.filter("enough").with_columns(resolved_lat=lat, resolved_lon=lon)
        settled.append(moved.with_columns(cell_m=pl.lit(size * METRES_A_DEGREE, pl.Float64)))
        counts = counts.filter(~pl.col("enough"))
        size *= 2
    return pl.concat(settled)


def _centers(placed: pl.DataFrame) -> pl.DataFrame:
    """A centre is named for the place that holds most of its rows, and at least five."""
    where = ["group", *RESOLVED]
    centers = placed.group_by(where).agg(pl.sum("n_rows"), pl.max("cell_m")).sort(where)
    places = placed.group_by(*where, "place").agg(pl.sum("n_rows"))
    leading = places.filter(_ENOUGH, pl.col("n_rows") * 2 > pl.col("n_rows").sum().over(where)).drop("n_rows")
    centers = centers.join(leading, where, "left", maintain_order="left")
    return centers.with_row_index("center_id").with_columns(scale=1.0)


def _abstentions(counts: pl.DataFrame) -> pl.DataFrame:
    """Rare reasons merge, and go unnamed."""
    counts = counts.select("group", "category_0", "n_rows", reason=pl.when(_ENOUGH).then("reason"))
    return counts.group_by("group", "category_0", "reason").agg(pl.sum("n_rows")).filter(_ENOUGH)


def _sentence(finding: Finding, sharing: Sharing) -> str:
    if finding.kind not in TOLD_IN_FULL:
        finding = replace(finding, sentence=finding.discreet_sentence)
    return _without_small_counts(sharing.sentence(finding))


def _without_small_counts(text: str) -> str:
    return SMALL_COUNT.sub(f"under {FEWEST}", text)


def _without_few_errors(report: Report, judged: Judged) -> Report:
    key = GROUP_KEY if judged.fitted.method.grouped else ["locale"]
    labelled = pl.sum_horizontal("n_training", "n_calibration", "n_test").sum()
    few = set(judged.tally.groups.group_by(key).agg(n_rows=labelled).filter(~_ENOUGH).select(key).iter_rows())

    def blanked(line: Line) -> Line:
        if tuple(cell.text for cell in line.cells[: len(key)]) not in few:
            return line
        cells = zip(report.headers, line.cells, strict=True)
        return replace(line, cells=[Cell("–") if header in ERROR_HEADERS else cell for header, cell in cells])

    return replace(report, lines=list(map(blanked, report.lines)))


def _report(report: Report, small: pl.DataFrame, sharing: Sharing) -> Report:
    lines = [line for line in report.lines if line.n_rows >= FEWEST]
    shared = sharing.report(replace(report, lines=lines, notices=[]))
    # A failure may list any locale or group, so one that names a small group's locale is not quoted.
    delicate = [re.compile(rf"(?<!\w){re.escape(sharing.locale(name))}(?!\w)") for name in small["locale"].unique()]
    failures = [text for text in shared.failures if not any(name.search(text) for name in delicate)]
    if len(failures) < len(shared.failures):
        failures.append("A check whose message could name a small locale or group. The sender has it in summary.md.")
    return replace(
        shared,
        facts=[_without_small_counts(fact) for fact in shared.facts],
        failures=[_without_small_counts(failure) for failure in failures],
    )
