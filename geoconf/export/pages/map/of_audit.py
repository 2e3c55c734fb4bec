"""The map content of an audit or an apply: single rows, or exact counts where those are too many."""

from collections.abc import Iterable, Sequence

import polars as pl

from geoconf import limits
from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.errors import listed
from geoconf.export.pages.map.content import MapContent, Pointer
from geoconf.export.pages.map.counting import aggregated
from geoconf.export.pages.map.plots import plots_of
from geoconf.export.report import Report
from geoconf.export.sharing import Sharing
from geoconf.findings.finding import Finding
from geoconf.layers.judged import Judged
from geoconf.table.fields import TRUE, Outcome, Status
from geoconf.table.schema import is_readable
from geoconf.units import level_text

CATEGORIES = list(map(str, (Status.COVERED, Status.UNCHECKED, Status.UNBOUNDED, Status.MISSED, Outcome.ABSTAINED)))
MOST_AGGREGATES = 250_000
FINEST_CELL_DEGREES = 1 / 128


def content_of(
    judged: Judged,
    radii: pl.DataFrame,
    report: Report,
    findings: list[Finding],
    sharing: Sharing,
    map_columns: Sequence[str],
) -> MapContent:
    fitted, too_many = judged.fitted, _has_too_many_rows(judged)
    if not too_many:
        sharing = sharing.with_roles_shown("id", "label", "place")
    sharing = sharing.with_groups(fitted, judged.tally.groups)
    groups = groups_of(judged, radii).drop("n_rows")
    numbered = groups.select(GROUP_KEY).with_row_index("group")
    categories = {f"category_{level}": category(fitted, level) for level in range(len(fitted.method.levels))}
    extras = {name: f"extra_{at}" for at, name in enumerate(map_columns)}

    def marks(*wanted: str | pl.Expr) -> Iterable[pl.DataFrame]:
        for batch in judged.rows:
            rows = batch.filter(is_readable)
            rows = rows.join(numbered.lazy(), GROUP_KEY, "left", maintain_order="left")
            yield rows.select("group", "reason", *wanted, **categories).collect()

    centers = _centers(judged, MOST_AGGREGATES if too_many else limits.MAP_ROWS).join(numbered, GROUP_KEY)
    remark = ""
    if too_many:
        by_circle = len(centers) > 0
        unit = "circle" if by_circle else "grid cell"
        remark = f"Past {limits.MAP_ROWS:,} rows, the map shows exact counts per {unit}, not single rows."
        table, _ = aggregated(marks(*_whereabouts(by_circle)), FINEST_CELL_DEGREES, MOST_AGGREGATES)
        extras = {}
    else:
        shown = [judged.columns.expression(name, "--map-columns").alias(column) for name, column in extras.items()]
        table = pl.concat(marks("center_id", *TRUE, "row_no", "error_m", "id", "label", *shown))
    return MapContent(
        sharing.report(report),
        fitted.method.earth,
        list(map(level_text, fitted.method.levels)),
        CATEGORIES,
        sharing.renamed(groups),
        centers,
        table,
        extras,
        [Pointer(sharing.sentence(each), sharing.locale(each.locale), each.box) for each in findings],
        plots_of(sharing.renamed(judged.tally.errors), sharing.renamed(radii.select("locale", "level_no", "radius_m"))),
        remark,
        fitted.region,
    )


def holds(judged: Judged, map_columns: Sequence[str]) -> str:
    """What the page gives away, for its sender."""
    if _has_too_many_rows(judged):
        return "counts of rows, with resolved points and their place names"
    own = [column for role in ("id", "label", "place") for column in judged.columns.roles.get(role, [])]
    columns = list(dict.fromkeys([*own, *map_columns]))
    return "each row's exact points" + (f" and its {listed(columns)}" if columns else "")


def groups_of(judged: Judged, radii: pl.DataFrame) -> pl.DataFrame:
    """Each group's `n_rows`, its `thresholds`, and its `guarantee` as the radii table has it."""
    groups = judged.tally.groups.sort("locale", "group_no", "group_name")
    thresholds = pl.Series(judged.fitted.thresholds[groups["group_no"].to_numpy()]).arr.to_list()
    # The primary level's, unless only a lower level has a radius.
    promised = radii.sort(pl.col("radius_m").is_null(), "level_no").unique(GROUP_KEY, keep="first")
    groups = groups.select(*GROUP_KEY, "n_rows", thresholds=thresholds)
    return groups.join(promised.select(*GROUP_KEY, "guarantee"), GROUP_KEY, "left", maintain_order="left")


def category(fitted: Fitted, level: int) -> pl.Expr:
    """A row's position in `CATEGORIES`."""
    return fitted.status(level).cast(pl.Enum(CATEGORIES)).fill_null(Outcome.ABSTAINED.value).to_physical()


def _has_too_many_rows(judged: Judged) -> bool:
    return int(judged.tally.groups["n_rows"].sum()) > limits.MAP_ROWS


def _centers(judged: Judged, most: int) -> pl.DataFrame:
    """All of them, or none if they are too many."""
    parts: list[pl.DataFrame] = []
    for part in judged.centers():
        parts.append(part)
        if sum(map(len, parts)) > most:
            return part.clear()
    return pl.concat(parts)


def _whereabouts(by_circle: bool) -> list[pl.Expr]:
    """Where a row is counted: at its circle, or else in the grid cell of its point."""
    placed, nowhere = pl.col("center_id").is_not_null(), pl.lit(None, pl.Float64)
    points = [
        pl.when(placed)
        .then(nowhere if by_circle else pl.col(f"resolved_{axis}"))
        .otherwise(pl.col(f"true_{axis}"))
        .alias(f"true_{axis}")
        for axis in ("lat", "lon")
    ]
    return [pl.when(by_circle).then(pl.col("center_id")), *points]
