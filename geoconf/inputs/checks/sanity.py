"""Mistakes that would give a confident, wrong radius."""

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.roles.points import Point
from geoconf.table.fields import COORDINATES, Split
from geoconf.table.schema import is_placed
from geoconf.units import counted

FEW = 5


def refuse_misread_point(read: pl.DataFrame, point: Point, name: str) -> None:
    """Many coordinates out of range are not many bad rows, but columns that mean something else."""
    if read["problem"].null_count() == len(read):
        return
    lat, lon = pl.col("lat").abs(), pl.col("lon").abs()
    given, huge, turned, eastern = (
        read.filter(pl.col("absence").is_null())
        .select(
            given=pl.len(),
            huge=(pl.max_horizontal(lat, lon) > 360).sum(),
            turned=(lat.is_between(90, 180, closed="right") & (lon <= 90)).sum(),
            eastern=((lat <= 90) & lon.is_between(180, 360, closed="right")).sum(),
        )
        .row(0)
    )

    def many(count: int) -> bool:
        return bool(count * 2 > given or (count >= FEW and count * 5 > given))

    if many(huge):
        raise GeoconfError(
            f"{name}: {point} do not hold degrees in {counted(huge)}; they look like metres. "
            "Name their coordinate system with --crs, like --crs EPSG:2056."
        )
    if many(turned):
        raise GeoconfError(
            f"{name}: latitude and longitude look swapped in {point}, as {counted(turned)} have a latitude "
            "beyond ±90°. Swap the columns, or name them the other way round with --column."
        )
    if many(eastern):
        raise GeoconfError(f"{name}: {point.lon} runs from 0 to 360°. Subtract 360 from values above 180.")


def evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """Counts for each locale, which add up over batches."""
    true_lat, true_lon, lat, lon = map(pl.col, COORDINATES)
    apart = (true_lat - lat).abs() + (true_lon - lon).abs()
    apart_if_swapped = (true_lat - lon).abs() + (true_lon - lat).abs()
    return rows.group_by("locale").agg(
        scored=apart.count(),
        swapped=((apart > 0.05) & (apart_if_swapped * 10 < apart)).sum(),
        identical=(apart == 0).sum(),
        varied=(lat.max() > lat.min()).fill_null(False).cast(pl.UInt32),
    )


def review_pairs(counts: pl.DataFrame, name: str) -> list[str]:
    """Refuse, or remark on, what `evidence` found in the whole of one input."""
    counts = counts.group_by("locale").sum().sort("locale")
    scored, swapped, identical, varied = counts.drop("locale").sum().row(0)
    turned = counts.filter(pl.col("swapped") * 2 > pl.col("scored"), pl.col("swapped") >= FEW)
    if swapped * 2 > scored or len(turned):
        where = f" for {listed(turned['locale'])}" if 0 < len(turned) < len(counts) else ""
        raise GeoconfError(
            f"{name}: latitude and longitude look swapped in one of the two points{where}. In {counted(swapped)} "
            "they lie far apart, and close together once swapped. Swap the columns of the point that is wrong, "
            "or name them the other way round with --column."
        )
    if identical == scored >= 2 * FEW and varied:
        raise GeoconfError(
            f"{name}: the true and the resolved point are the same in all {counted(scored)}, so one is a copy "
            "of the other. Name different columns with --column, or pass the true points with --truth."
        )
    if swapped >= FEW:
        return [
            f"{counted(swapped)} of {name} may have latitude and longitude swapped in one point; they count as errors."
        ]
    return []


def review_repeats(rows: pl.DataFrame) -> list[str]:
    """Notices on the copies among split rows, and on other rows that share both their points."""
    is_copy = pl.col("split").eq_missing(Split.COPY)
    notices = _review_shared_points(rows.select("outcome", "split", *COORDINATES).filter(~is_copy))
    if copies := rows.select(is_copy.sum()).item():
        notices.append(
            f"Copies of another row, identical in every column: {counted(copies, 'labelled row')}. Each set of copies "
            "counted once, so the radii are for distinct rows. If real queries repeat like this, give each an id."
        )
    return notices


def _review_shared_points(rows: pl.DataFrame) -> list[str]:
    scored = rows.select("outcome", *COORDINATES).filter(is_placed).drop_nulls()
    hashes = scored.select(COORDINATES).hash_rows()
    repeats = len(scored) - hashes.n_unique()
    most = hashes.unique_counts().max() if repeats >= 10 else 0
    if repeats < 10 or (repeats * 20 < len(scored) and most < 20):  # type: ignore[operator]
        return []
    return [
        f"{repeats:,} of {counted(len(scored))} repeat another row's true and resolved points (one occurs {most!s} "
        "times). Repeats are not independent evidence, so the radii are less sure than they look. "
        "Remove duplicates, unless real queries repeat like this."
    ]
