"""A map with no position finer than about 1 km, and nothing that stands for under five rows."""

from collections.abc import Iterator

import polars as pl

from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.map import of_audit
from geoconf.auditing.map.blurring import blurred, has_enough_rows
from geoconf.auditing.map.redacting import redacted_pointers, redacted_report
from geoconf.findings.finding import Finding
from geoconf.model.fields import ALL, GROUP_KEY, RESOLVED, TRUE
from geoconf.model.observations import is_readable
from geoconf.model.report import Report
from geoconf.sharing import FEWEST, Sharing
from geoconf.units import counted, level_text
from geoconf.writing.web.map.content import MapContent
from geoconf.writing.web.map.plots import Plots, plots_of

SMALL_GROUPS = "(small groups)"
THE_REST = "(others)"
HOLDS = f"counts of {FEWEST} rows or more on a grid of at least 1 km, and no id, address, place name or true point"


def content_of(
    judged: Judged,
    radii: pl.DataFrame,
    report: Report,
    findings: list[Finding],
    sharing: Sharing,
) -> MapContent:
    """Build the anonymous map. It has only the primary level, as further ones would split the counts."""
    sharing = sharing.with_groups(judged.fitted, judged.tally.groups)
    members = _with_shown_groups(of_audit.groups_of(judged, radii), sharing)
    centers, marks = blurred(_rows(judged, members), of_audit.MOST_AGGREGATES)
    n_readable = int(members["n_rows"].sum())
    n_drawn = int(marks["n_rows"].sum())
    method = judged.fitted.method
    return MapContent(
        report=redacted_report(report, judged, sharing),
        earth=method.earth,
        levels=[level_text(method.levels[0])],
        categories=of_audit.CATEGORIES,
        groups=_shown_groups(members),
        centers=centers,
        marks=marks,
        pointers=redacted_pointers(findings, judged, sharing),
        plots=_plots(judged, radii, members, sharing),
        remark=_banner(n_readable - n_drawn),
    )


def _plots(judged: Judged, radii: pl.DataFrame, members: pl.DataFrame, sharing: Sharing) -> Plots:
    errors = judged.tally.errors.filter(pl.col("n") >= FEWEST)
    large_groups = members.filter(has_enough_rows)
    primary = radii.filter(level_no=1).join(large_groups, GROUP_KEY, "semi")
    plotted = primary.select("locale", "level_no", "radius_m")
    return plots_of(sharing.renamed(errors), sharing.renamed(plotted))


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
    """Add to each group the number and names that it is shown under. Groups of under five rows merge."""
    n_rows = pl.col("n_rows")
    n_small_in_locale = n_rows.filter(~has_enough_rows).sum().over("locale")
    keeps_locale = has_enough_rows | (n_small_in_locale >= FEWEST)
    merged_name = pl.when(keeps_locale).then(pl.lit(SMALL_GROUPS)).otherwise(pl.lit(ALL))
    shown = sharing.renamed(groups).select(
        shown_locale=pl.when(keeps_locale).then("locale").otherwise(pl.lit(THE_REST)),
        shown_name=pl.when(has_enough_rows).then("group_name").otherwise(merged_name),
        guarantee=pl.when(has_enough_rows).then("guarantee").otherwise(pl.lit("")),
    )
    number = pl.struct("shown_locale", "shown_name").rank("dense") - 1
    return groups.drop("guarantee").hstack(shown).with_columns(group=number)


def _shown_groups(members: pl.DataFrame) -> pl.DataFrame:
    """List the groups that are shown, without radii: a circle round a moved point guarantees nothing."""
    groups = members.unique("group").sort("group")
    named = groups.select("guarantee", locale="shown_locale", group_name="shown_name")
    unbounded = pl.lit(None, pl.Float64)
    return named.with_columns(thresholds=pl.concat_list(unbounded))


def _rows(judged: Judged, members: pl.DataFrame) -> Iterator[pl.DataFrame]:
    numbers = members.lazy().select(*GROUP_KEY, "group")
    # A mark's position goes by the true point's names. The limits keep a cell's middle on the globe.
    lat = pl.col(RESOLVED.lat).clip(-89.9, 89.9).alias(TRUE.lat)
    lon = pl.col(RESOLVED.lon).clip(-180, 179.999).alias(TRUE.lon)
    for batch in judged.rows:
        rows = batch.filter(is_readable).join(numbers, GROUP_KEY)
        yield rows.select(
            "group",
            "reason",
            lat,
            lon,
            category_0=of_audit.category(judged.fitted, 0),
        ).collect()
