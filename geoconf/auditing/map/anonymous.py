"""A map with no position finer than about 1 km, and no ring that stands for under five points."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from geoconf.auditing.answer import Answer, about_the_geocoder, on_enough_rows
from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.map import of_audit
from geoconf.auditing.map.blurring import SCATTERED, blurred, has_enough_rows
from geoconf.auditing.map.counting import POINTS
from geoconf.calibration.radii import is_primary
from geoconf.findings.finding import Finding
from geoconf.model.fields import ALL, GROUP_KEY, RESOLVED, TRUE
from geoconf.model.observations import is_readable
from geoconf.model.report import Report
from geoconf.sharing import FEWEST, Sharing
from geoconf.sharing.threshold import point_hash
from geoconf.units import counted, level_text
from geoconf.writing.web.map.content import MapContent, Pointer
from geoconf.writing.web.map.plots import Plots, plots_of

SMALL_GROUPS = "(small groups)"
THE_REST = "(others)"
_COUNTS = f"rings of counts on a grid of at least 1 km, each for {FEWEST} distinct points or more"
_LACKS = "no id, address, place name or true point"
HOLDS = f"{_COUNTS}, and {_LACKS} except from columns given with --map-columns"


def content_of(
    judged: Judged,
    radii: pl.DataFrame,
    report: Report,
    findings: list[Finding],
    sharing: Sharing,
    answer: Answer,
) -> MapContent:
    """Build the anonymous map. It has only the primary level, as further ones would split the counts."""
    sharing = sharing.with_groups(judged.fitted, judged.tally.groups)
    members = _with_shown_groups(of_audit.groups_of(judged, radii), sharing)
    centers, marks = blurred(_rows(judged, members), of_audit.MOST_AGGREGATES)
    n_counted = int(marks["n_rows"].sum())
    n_left_out = int(members["n_rows"].sum()) - n_counted
    n_scattered = int(marks.filter(reason=SCATTERED)["n_rows"].sum())
    method = judged.fitted.method
    return MapContent(
        report=_report(report, sharing),
        earth=method.earth,
        levels=[level_text(method.levels[0])],
        categories=of_audit.CATEGORIES,
        groups=_shown_groups(members),
        centers=centers,
        marks=marks,
        answer=of_audit.paragraph(answer.of_run(), sharing),
        pointers=_pointers(about_the_geocoder(findings), judged, sharing),
        plots=_plots(judged, radii, members, sharing),
        remark=_banner(sorted(sharing.asked), n_scattered, n_left_out),
    )


def _pointers(findings: list[Finding], judged: Judged, sharing: Sharing) -> list[Pointer]:
    """Return the findings that are about at least five rows, without their positions."""
    large_locales = set(judged.tally.locales.filter(has_enough_rows)["locale"])
    return [
        Pointer(
            text=sharing.sentence(finding),
            locale=sharing.locale(finding.locale),
            box=None,
            id=finding.id,
            advice=finding.advice.text(sharing),
        )
        for finding in on_enough_rows(findings)
        if finding.locale in large_locales
    ]


def _report(report: Report, sharing: Sharing) -> Report:
    """Return the shared report without its notes. Its findings are shown as pointers."""
    shared = sharing.report(replace(report, findings=[]))
    if not report.notices:
        return shared
    left_out = (
        f"Left out of this page: {counted(len(report.notices), 'note')} that could describe single "
        "rows. The sender has the full text."
    )
    return replace(shared, notices=[left_out])


def _plots(judged: Judged, radii: pl.DataFrame, members: pl.DataFrame, sharing: Sharing) -> Plots:
    errors = judged.tally.errors.filter(pl.col("n") >= FEWEST)
    large_groups = members.filter(has_enough_rows)
    primary = radii.filter(is_primary).join(large_groups, GROUP_KEY, "semi")
    plotted = primary.select("locale", "level_no", "radius_m")
    return plots_of(sharing.renamed(errors), sharing.renamed(plotted))


def _banner(columns: list[str], n_scattered: int, n_left_out: int) -> str:
    others = f"and {_LACKS}"
    if columns:
        others = f"and may quote values of {', '.join(columns)}, as the sender chose. Otherwise it has {_LACKS}"
    banner = (
        f"This map is anonymous: it holds {_COUNTS}, {others}. Rings lie among their rows' pins, so no circle is "
        "drawn. Smaller locales, groups, findings and plot bars are left out."
    )
    if n_scattered:
        banner += (
            f" {counted(n_scattered)} are in the legend but have no ring, as too few like them lie nearby, "
            "so the rings can understate misses."
        )
    if not n_left_out:
        return f"{banner} The legend counts every readable row."
    rows = counted(n_left_out) if n_left_out >= FEWEST else f"Under {FEWEST} rows"
    return (
        f"{banner} {rows} are not drawn, having too few others of their group and status. "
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
            pl.concat_list(point_hash).alias(POINTS),
            category_0=of_audit.category(judged.fitted, 0),
        ).collect()
