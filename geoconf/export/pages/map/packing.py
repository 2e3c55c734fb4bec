"""The map's data as one inert block: compressed columns in base64, which no template or parser can misread."""

import base64
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from geoconf.export import styles
from geoconf.export.pages.map.content import MapContent
from geoconf.geodesy.earth import BY_NAME
from geoconf.table.fields import RESOLVED, TRUE

NO_DEGREES = -(2**31)


def packed(content: MapContent, tiles: str | None) -> str:
    # Busiest first, which is the order in which places get their names drawn.
    centers = content.centers.sort("n_rows", "center_id", descending=True)
    index = centers.select("center_id").with_row_index("center").unique("center_id")
    marks = content.marks.join(index, "center_id", "left", maintain_order="left")
    reasons = sorted(marks["reason"].drop_nulls().unique())
    columns = {
        "centerLat": _degrees(centers[RESOLVED.lat]),
        "centerLon": _degrees(centers[RESOLVED.lon]),
        "centerGroup": _numbers(centers["group"], "<i4"),
        "centerScale": _numbers(centers["scale"], "<f4"),
        "place": _texts(centers["place"]),
        "lat": _degrees(marks[TRUE.lat]),
        "lon": _degrees(marks[TRUE.lon]),
        "center": _numbers(marks["center"].cast(pl.Int32).fill_null(-1), "<i4"),
        "group": _numbers(marks["group"], "<i4"),
        "reason": _numbers(marks["reason"].cast(pl.Enum(reasons)).to_physical().cast(pl.Int32).fill_null(-1), "<i4"),
        **{f"category{at}": _numbers(marks[f"category_{at}"], "u1") for at in range(len(content.levels))},
    }
    if content.aggregated:
        columns["weight"] = _numbers(marks["n_rows"], "<i4")
    else:
        columns["rowStep"] = _numbers(marks["row_no"].diff().fill_null(marks["row_no"]), "<i4")
        columns["error"] = _numbers(marks["error_m"], "<f4")
        columns |= {name: _texts(marks[name]) for name in ("id", "label", *content.extras.values())}
    if "cell_m" in centers.columns:
        columns["cellSize"] = _numbers(centers["cell_m"], "<f4")
    if content.region:
        for name, values in content.region.page_columns(centers).items():
            columns[name] = _degrees(values) if values.dtype.is_float() else _numbers(values, "<i4")
    columns["about"] = "json", json.dumps(_about(content, reasons, tiles), allow_nan=False).encode()
    with ThreadPoolExecutor(2) as pool:
        compressed = pool.map(lambda column: zlib.compress(column[1], 1, wbits=31), columns.values())
    blocks = {
        name: [kind, base64.b64encode(data).decode()]
        for (name, (kind, _)), data in zip(columns.items(), compressed, strict=True)
    }
    blocks["land"] = ["json", base64.b64encode(styles.LAND.read_bytes()).decode()]
    return json.dumps(blocks)


def _about(content: MapContent, reasons: list[str], tiles: str | None) -> dict[str, Any]:
    earth = BY_NAME[content.earth]
    groups = content.groups.with_columns(pl.col("thresholds").list.eval(pl.element().fill_nan(None)))
    return {
        "earth": {"radius": earth.equatorial_radius, "flattening": earth.flattening},
        "levels": content.levels,
        "categories": content.categories,
        "groups": groups.to_dicts(),
        "reasons": reasons,
        "extras": list(content.extras.items()),
        "palette": styles.palette(),
        "tiles": tiles,
    }


def _numbers(values: pl.Series, dtype: str) -> tuple[str, bytes]:
    return dtype.lstrip("<"), values.to_numpy().astype(dtype).tobytes()


def _degrees(values: pl.Series) -> tuple[str, bytes]:
    return "degrees", np.nan_to_num(np.rint(values.to_numpy() * 1e7), nan=NO_DEGREES).astype("<i4").tobytes()


def _texts(values: pl.Series) -> tuple[str, bytes]:
    text = values.cast(pl.String).fill_null("").str.replace_all("\0", "", literal=True)
    return "text", text.str.join("\0").cast(pl.Binary).item()
