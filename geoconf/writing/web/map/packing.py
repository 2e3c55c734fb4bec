"""Encoding the map's data as compressed columns in base64, so that no user's text can be run as code."""

import base64
import json
import zlib
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from geoconf.geodesy.earth import BY_NAME
from geoconf.model.fields import GAP, RESOLVED, SECOND, TRUE
from geoconf.regions.circle import Circle
from geoconf.threads import in_threads
from geoconf.writing import styles
from geoconf.writing.web.map.content import MapContent, Pointer
from geoconf.writing.web.map.shapes import UNITS_A_DEGREE, outline_columns, zone_columns

NO_DEGREES = -(2**31)
# In place of a position in a list.
NONE = -1
# Unlike the gzip module, zlib writes no time into this format.
GZIP_FORMAT = 31
BOX_DECIMALS = 5
# The significant figures of a number that a card shows as it is.
CARD_FIGURES = 7


class _Column(NamedTuple):
    # Which of the readers in unpack.js takes the bytes.
    kind: str
    data: bytes


def packed(content: MapContent) -> str:
    """The JSON that unpack.js reads: each column's name, with its kind and its bytes."""
    # Busiest first, which is the order in which places get their names drawn.
    centers = content.centers.sort("n_rows", "center_id", descending=True)
    rows = _listed_rows(content)
    reasons = sorted(rows["reason"].drop_nulls().unique())
    columns = _center_columns(centers)
    columns |= _region_columns(content, centers)
    columns |= _mark_columns(content, centers)
    columns["group"] = _positions(rows["group"])
    columns["reason"] = _positions(rows["reason"].cast(pl.Enum(reasons)).to_physical())
    if content.aggregated:
        columns["weight"] = _integers(content.marks["n_rows"])
    else:
        columns |= _row_columns(content, rows)
    columns |= _finding_columns(content)
    columns |= _zone_columns(content)
    columns |= _candidate_columns(content.candidates)
    columns["about"] = _json(_about(content, reasons))

    blocks = dict(zip(columns, in_threads(_compressed, columns.values()), strict=True))
    columns.clear()
    # The land is stored compressed.
    blocks["land"] = ["json", _base64(styles.LAND.read_bytes())]
    return json.dumps(blocks)


def _center_columns(centers: pl.DataFrame) -> dict[str, _Column]:
    columns = {
        "centerLat": _degrees(centers[RESOLVED.lat]),
        "centerLon": _degrees(centers[RESOLVED.lon]),
        "centerGroup": _integers(centers["group"]),
        "centerScale": _floats(centers["scale"]),
        "place": _texts(centers["place"]),
    }
    if "cell_m" in centers.columns:
        columns["cellSize"] = _floats(centers["cell_m"])
    return columns


def _region_columns(content: MapContent, centers: pl.DataFrame) -> dict[str, _Column]:
    if content.region is None:
        return {}
    thresholds = content.groups["thresholds"].gather(centers["group"])
    radii = [thresholds.list.get(level) * centers["scale"] for level in range(len(content.levels))]
    data = content.region.page_data(centers, radii)
    columns = dict(data.columns)
    for name, polygons in data.polygons.items():
        columns |= outline_columns(polygons, name)
    return _by_type(columns)


def _zone_columns(content: MapContent) -> dict[str, _Column]:
    if content.zones is None:
        return {}
    marks = content.marks
    columns = zone_columns(content.zones)
    if not content.aggregated:
        columns |= {"zone": marks["zone"], "possibleZones": marks["possible_zones"]}
    return _by_type(columns) | {"doubtful": _numbers(marks["doubtful"], "u1")}


def _candidate_columns(candidates: pl.DataFrame | None) -> dict[str, _Column]:
    if candidates is None:
        return {}
    return {
        "candidateRow": _integers(candidates["row_no"]),
        "candidateRank": _integers(candidates["rank"]),
        "candidatePlace": _texts(candidates["place"]),
        "candidateLat": _degrees(candidates[RESOLVED.lat]),
        "candidateLon": _degrees(candidates[RESOLVED.lon]),
        "candidateFromPin": _floats(candidates["from_pin_m"]),
        "candidateFromTruth": _floats(candidates["from_truth_m"]),
    }


def _by_type(columns: dict[str, pl.Series]) -> dict[str, _Column]:
    """Encode each column by its type. Float64 columns are degrees, and Float32 ones are other measures."""
    typed = {}
    for name, values in columns.items():
        if values.dtype == pl.String:
            typed[name] = _texts(values)
        elif values.dtype == pl.UInt8:
            typed[name] = _numbers(values, "u1")
        elif values.dtype == pl.Float32:
            typed[name] = _floats(values)
        elif values.dtype.is_float():
            typed[name] = _degrees(values)
        else:
            typed[name] = _integers(values)
    return typed


def _mark_columns(content: MapContent, centers: pl.DataFrame) -> dict[str, _Column]:
    positions = centers.select("center_id").with_row_index("center").unique("center_id")
    marks = content.marks
    found = marks.select("center_id").join(positions, "center_id", "left", maintain_order="left")
    columns = {
        "lat": _degrees(marks[TRUE.lat]),
        "lon": _degrees(marks[TRUE.lon]),
        "center": _positions(found["center"]),
    }
    for level in range(len(content.levels)):
        columns[f"category{level}"] = _numbers(marks[f"category_{level}"], "u1")
    return columns


def _listed_rows(content: MapContent) -> pl.DataFrame:
    """The marks, then the invalid rows."""
    if content.invalid is None:
        return content.marks
    return pl.concat([content.marks, content.invalid], how="diagonal_relaxed")


def _steps(numbers: pl.Series) -> pl.Series:
    """Return the differences between successive numbers (delta encoding), which compress far better."""
    return numbers.diff().fill_null(numbers)


def _finding_columns(content: MapContent) -> dict[str, _Column]:
    """Each finding, with the `start` of its run of row numbers. A map of counts names no row."""
    no_rows = pl.Series(dtype=pl.Int64)
    findings = []
    runs = [no_rows]
    start = 0
    for pointer in content.pointers:
        numbers = pointer.row_numbers
        if numbers is None or content.aggregated:
            numbers = no_rows
        runs.append(_steps(numbers.cast(pl.Int64).sort()))
        findings.append(_described(pointer) | {"start": start, "nRows": len(numbers)})
        start += len(numbers)
    return {"findings": _json(findings), "findingRowSteps": _integers(pl.concat(runs))}


def _described(pointer: Pointer) -> dict[str, Any]:
    box = np.round(pointer.box, BOX_DECIMALS).tolist() if pointer.box else None
    return {
        "id": str(pointer.id),
        "text": pointer.text,
        "advice": pointer.advice,
        "locale": pointer.locale,
        "box": box,
    }


def _row_columns(content: MapContent, rows: pl.DataFrame) -> dict[str, _Column]:
    """Return the columns that only a map of single rows has."""
    columns = {"rowStep": _integers(_steps(rows["row_no"])), "error": _floats(rows["error_m"])}
    for name in ("id", "label", *content.extras.values()):
        columns[name] = _texts(rows[name])
    for position, field in enumerate(content.card_fields):
        values = rows[field.name]
        shown = values.round_sig_figs(CARD_FIGURES) if values.dtype.is_float() else values
        columns[f"cardField{position}"] = _texts(shown)
    if "doubt_m" in rows.columns:
        columns["doubt"] = _floats(rows["doubt_m"])
    if GAP in rows.columns:
        columns["gap"] = _floats(rows[GAP])
        columns["secondLat"] = _degrees(rows[SECOND.lat])
        columns["secondLon"] = _degrees(rows[SECOND.lon])
    if "worsening_m" in rows.columns:
        columns["oldError"] = _floats(rows["old_error_m"])
        columns["worsening"] = _floats(rows["worsening_m"])
    return columns


def _about(content: MapContent, reasons: list[str]) -> dict[str, Any]:
    earth = BY_NAME[content.earth]
    thresholds = pl.col("thresholds").list.eval(pl.element().fill_nan(None))
    return {
        "earth": {"radius": earth.equatorial_radius, "flattening": earth.flattening},
        "regionKind": content.region.kind if content.region else Circle.kind,
        "levels": content.levels,
        "categories": content.categories,
        "groups": content.groups.with_columns(thresholds).to_dicts(),
        "reasons": reasons,
        "extras": list(content.extras.items()),
        "cardCaptions": [field.alias for field in content.card_fields],
        "palette": styles.palette(),
    }


def _numbers(values: pl.Series, kind: str) -> _Column:
    little_endian = values.to_numpy().astype(f"<{kind}")
    return _Column(kind, little_endian.tobytes())


def _integers(values: pl.Series) -> _Column:
    return _numbers(values, "i4")


def _floats(values: pl.Series) -> _Column:
    return _numbers(values, "f4")


def _positions(values: pl.Series) -> _Column:
    return _integers(values.cast(pl.Int32).fill_null(NONE))


def _degrees(values: pl.Series) -> _Column:
    units = np.rint(values.to_numpy() * UNITS_A_DEGREE)
    filled = np.nan_to_num(units, nan=NO_DEGREES)
    return _Column("degrees", filled.astype("<i4").tobytes())


def _texts(values: pl.Series) -> _Column:
    texts = values.cast(pl.String).fill_null("")
    texts = texts.str.replace_all("\0", "", literal=True)
    joined = texts.str.join("\0").cast(pl.Binary)
    return _Column("text", joined.item())


def _json(value: Any) -> _Column:
    text = json.dumps(value, allow_nan=False)
    return _Column("json", text.encode())


def _compressed(column: _Column) -> list[str]:
    data = zlib.compress(column.data, level=1, wbits=GZIP_FORMAT)
    return [column.kind, _base64(data)]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
