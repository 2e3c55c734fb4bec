"""The map content of an audit or an apply: single rows, or exact counts where those are too many."""

from collections.abc import Iterator, Sequence

import polars as pl

from geoconf import limits
from geoconf.auditing.answer import Answer, about_the_geocoder, more_labels
from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.map.counting import aggregated, widened_to_cells
from geoconf.auditing.map.invalid import invalid_rows
from geoconf.calibration.fitted import Fitted
from geoconf.errors import listed
from geoconf.findings.finding import Finding
from geoconf.model.fields import (
    GAP,
    GROUP_KEY,
    RESOLVED,
    SECOND,
    TRUE,
    Field,
    Outcome,
    Status,
    ZoneStatus,
)
from geoconf.model.notice import Notice
from geoconf.model.observations import is_placed, is_readable
from geoconf.model.report import Report
from geoconf.sharing import Sharing
from geoconf.units import level_text
from geoconf.writing.web.map.content import MapContent, Pointer, ShownZones
from geoconf.writing.web.map.plots import plots_of

CATEGORIES = [
    Status.COVERED.value,
    Status.UNCHECKED.value,
    Status.UNBOUNDED.value,
    Status.MISSED.value,
    Outcome.ABSTAINED.value,
]
SHOWN_ROLES = ("id", "label", "place")
MOST_AGGREGATES = 250_000
FINEST_CELL_DEGREES = 1 / 128

_is_doubtful = pl.col("zone_status").eq_missing(ZoneStatus.DOUBTFUL.value).alias("doubtful")


def content_of(
    judged: Judged,
    radii: pl.DataFrame,
    report: Report,
    findings: list[Finding],
    sharing: Sharing,
    map_columns: Sequence[str],
    zones: ShownZones | None,
    answer: Answer,
) -> MapContent:
    """The map of judged rows, with only the names that `sharing` lets out."""
    fitted = judged.fitted
    too_many = _has_too_many_rows(judged)
    if not too_many:
        sharing = sharing.with_roles_shown(*SHOWN_ROLES)
    sharing = sharing.with_groups(fitted, judged.tally.groups)
    groups = groups_of(judged, radii).drop("n_rows")
    numbered = groups.select(GROUP_KEY).with_row_index("group")
    if too_many:
        centers = _centers(judged, numbered, MOST_AGGREGATES)
        by_circle = not centers.is_empty()
        extras = {}
        invalid = None
        marks = _counted_marks(judged, numbered, by_circle)
        remark = _remark_on_counts(by_circle)
    else:
        centers = _centers(judged, numbered, limits.MAP_ROWS)
        extras = {name: f"extra_{at}" for at, name in enumerate(map_columns)}
        marks = _single_marks(judged, numbered, extras)
        invalid = invalid_rows(judged, _extra_values(judged, extras))
        remark = ""
    abstentions = sharing.renamed(judged.tally.locales).select("locale", "n_abstained")
    plotted_radii = radii.select("locale", "level_no", "radius_m")
    advice = more_labels(findings)
    return MapContent(
        report=sharing.report(report),
        earth=fitted.method.earth,
        levels=[level_text(level) for level in fitted.method.levels],
        categories=CATEGORIES,
        groups=sharing.renamed(groups),
        centers=centers,
        marks=marks,
        extras=extras,
        card_fields=[] if too_many else _card_fields(judged),
        invalid=invalid,
        answer=paragraph(answer.of_run(), sharing),
        answers={
            sharing.locale(locale): paragraph(answer.of_locale(locale), sharing)
            for locale in answer.locales
        },
        advice=advice.text(sharing) if advice else "",
        pointers=[_pointer(finding, sharing, too_many) for finding in about_the_geocoder(findings)],
        plots=plots_of(sharing.renamed(judged.tally.errors), sharing.renamed(plotted_radii)),
        remark=remark,
        region=fitted.region,
        zones=zones,
        abstained=dict(abstentions.iter_rows()),
    )


def holds(judged: Judged, map_columns: Sequence[str]) -> str:
    """Describe the data that the page holds, so that its owner knows what they would be sending."""
    text = _holds_of_rows(judged, map_columns)
    if judged.fitted.overlays.boundaries is not None:
        text += ", with the boundaries in use"
    if _has_zones(judged):
        text += ", and the names and outlines of the zones in use"
    return text


def nameless_notices(judged: Judged, map_columns: Sequence[str]) -> list[str]:
    """Return a note if the page's rows can be searched for only by their number."""
    is_named = any(judged.columns.roles.get(role) for role in ("id", "label"))
    if is_named or map_columns or _has_too_many_rows(judged):
        return []
    return [
        "The rows have no id or label, so map.html can find them only by row number. "
        "To search by a column, name it with --map-columns."
    ]


def _holds_of_rows(judged: Judged, map_columns: Sequence[str]) -> str:
    if _has_too_many_rows(judged):
        return "counts of rows, with resolved points and their place names"
    columns: list[str] = []
    for role in SHOWN_ROLES:
        columns += judged.columns.roles.get(role, [])
    columns += map_columns
    if not columns:
        return "each row's exact points"
    distinct = list(dict.fromkeys(columns))
    return f"each row's exact points and its {listed(distinct)}"


def groups_of(judged: Judged, radii: pl.DataFrame) -> pl.DataFrame:
    """Each group's `n_rows`, its `thresholds`, and its `guarantee` as the radii table has it."""
    groups = judged.tally.groups.sort("locale", "group_no", "group_name")
    thresholds = judged.fitted.thresholds[groups["group_no"].to_numpy()]
    groups = groups.select(*GROUP_KEY, "n_rows", thresholds=pl.Series(thresholds).arr.to_list())
    # The primary level's, unless only a lower level has a radius.
    ranked = radii.sort(pl.col("radius_m").is_null(), "level_no")
    promised = ranked.unique(GROUP_KEY, keep="first").select(*GROUP_KEY, "guarantee")
    return groups.join(promised, GROUP_KEY, "left", maintain_order="left")


def category(fitted: Fitted, level: int) -> pl.Expr:
    """A row's position in `CATEGORIES`."""
    status = fitted.status(level).cast(pl.Enum(CATEGORIES))
    return status.fill_null(Outcome.ABSTAINED.value).to_physical()


def _has_zones(judged: Judged) -> bool:
    return judged.fitted.overlays.zones is not None


def _has_too_many_rows(judged: Judged) -> bool:
    n_rows = judged.tally.groups["n_rows"].sum()
    return int(n_rows) > limits.MAP_ROWS


def paragraph(sentences: list[Notice], sharing: Sharing) -> str:
    return " ".join(sentence.text(sharing) for sentence in sentences)


def _pointer(finding: Finding, sharing: Sharing, of_counts: bool) -> Pointer:
    box = finding.box
    if box and of_counts:
        # A corner of the box can be one row's true point.
        box = widened_to_cells(box, FINEST_CELL_DEGREES)
    return Pointer(
        text=sharing.sentence(finding),
        locale=sharing.locale(finding.locale),
        box=box,
        id=finding.id,
        advice=str(finding.advice),
        row_numbers=finding.row_numbers,
    )


def _remark_on_counts(by_circle: bool) -> str:
    unit = "circle" if by_circle else "grid cell"
    return f"Past {limits.MAP_ROWS:,} rows, the map shows exact counts per {unit}, not single rows."


def _centers(judged: Judged, numbered: pl.DataFrame, most: int) -> pl.DataFrame:
    """Return all the centres, or none if there are more than `most`."""
    parts = []
    n_centers = 0
    for part in judged.centers():
        groups = part.select(GROUP_KEY).join(numbered, GROUP_KEY, "left", maintain_order="left")
        parts.append(part.drop(GROUP_KEY).with_columns(groups["group"]))
        n_centers += len(part)
        if n_centers > most:
            return parts[0].clear()
    return pl.concat(parts)


def _marks(
    judged: Judged, numbered: pl.DataFrame, wanted: Sequence[str | pl.Expr]
) -> Iterator[pl.DataFrame]:
    """Each batch's readable rows, with the columns that every mark has and those wanted."""
    levels = range(len(judged.fitted.method.levels))
    categories = {f"category_{level}": category(judged.fitted, level) for level in levels}
    if _has_zones(judged):
        wanted = [*wanted, _is_doubtful]
    for batch in judged.rows:
        rows = batch.filter(is_readable)
        rows = rows.join(numbered.lazy(), GROUP_KEY, "left", maintain_order="left")
        yield rows.select("group", "reason", *wanted, **categories).collect()


def _single_marks(judged: Judged, numbered: pl.DataFrame, extras: dict[str, str]) -> pl.DataFrame:
    """Return a mark for each readable row, with its query and those of its fields that may be shared."""
    wanted: list[str | pl.Expr] = ["label"]
    for field in _shared_fields(judged):
        wanted.append(pl.when(is_placed | ("abstained" in field.layers)).then(field.values))
    wanted += _extra_values(judged, extras)
    if doubt := _doubt_field(judged):
        is_unlabelled = is_placed & pl.col("error_m").is_null()
        wanted.append(pl.when(is_unlabelled).then(doubt.values).alias("doubt_m"))
    return pl.concat(_marks(judged, numbered, wanted))


def _doubt_field(judged: Judged) -> Field | None:
    """Return the field that ranks rows with no true point, if any does: the gap, or else a row's own radius."""
    fields = {field.name: field for field in judged.fields("placed")}
    own_radius = fields["radius_m"] if judged.fitted.method.adaptive else None
    return fields.get(GAP, own_radius)


def _shared_fields(judged: Judged) -> list[Field]:
    return [field for field in judged.fields("placed") if field.shared]


def _card_fields(judged: Judged) -> list[Field]:
    """Return the shared fields that have a formula.

    The page has words of its own for the others, and for a second opinion's.
    """
    derived = [field for field in _shared_fields(judged) if field.formula is not None]
    return [field for field in derived if field.name not in (GAP, *SECOND)]


def _extra_values(judged: Judged, extras: dict[str, str]) -> list[pl.Expr]:
    return [
        judged.columns.expression(name, "--map-columns").alias(column)
        for name, column in extras.items()
    ]


def _counted_marks(judged: Judged, numbered: pl.DataFrame, by_circle: bool) -> pl.DataFrame:
    """Count rows by circle or by grid cell. A row without a pin is counted at its true point's cell."""
    wanted: list[pl.Expr] = [pl.when(by_circle).then(pl.col("center_id"))]
    for resolved, true in zip(RESOLVED, TRUE, strict=True):
        if_placed = pl.lit(None, pl.Float64) if by_circle else pl.col(resolved)
        position = pl.when(is_placed).then(if_placed).otherwise(true)
        wanted.append(position.alias(true))
    counts, _ = aggregated(_marks(judged, numbered, wanted), FINEST_CELL_DEGREES, MOST_AGGREGATES)
    return counts
