"""Write the annotated table as CSV, Parquet or a GeoPackage, all at once or not at all."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow as pa

from geoconf import progress
from geoconf.annotating.table import NAME, PIN, STATUS, Annotated, polars_of, wkt_of
from geoconf.errors import GeoconfError
from geoconf.geodesy.shapes import points
from geoconf.model.cells import as_json
from geoconf.model.layer import Layer
from geoconf.reading.read import FEATURE_ID, crs_of_shapes
from geoconf.threads import ahead
from geoconf.writing.formats import spreadsheet

# Each format names its columns within this many bytes of its start or its end.
EDGE_BYTES = 2**20


def check_path(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse a path of an unknown format, or one whose writing would lose something."""
    if path.suffix.lower() not in WRITERS or path.is_dir():
        raise GeoconfError(f"--annotate {path}: name a file that ends in .csv, .parquet or .gpkg.")
    for given in inputs:
        is_same = path.exists() and given.exists() and path.samefile(given)
        if is_same or path.resolve().is_relative_to(given.resolve()):
            raise GeoconfError(
                f"--annotate {path} would change the input {given}. Choose another path."
            )
    if path.exists() and not overwrite and not _is_annotated(path):
        raise GeoconfError(
            f"--annotate {path}: that file holds something other than an annotated table. "
            "Choose another path, or pass --overwrite."
        )


def write(annotated: Annotated, path: Path) -> None:
    """Write a draft beside `path`, and rename it once it is whole."""
    progress.report(f"Writing {path}")
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".geoconf-", dir=target.parent) as folder:
            draft = Path(folder, NAME + path.suffix.lower())
            WRITERS[draft.suffix](annotated, draft)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except (OSError, pa.ArrowException, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or error
        raise GeoconfError(
            f"Cannot write {path}: {cause}. Choose another path or format."
        ) from error


def _is_annotated(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        edges = file.read(EDGE_BYTES)
        file.seek(max(0, path.stat().st_size - EDGE_BYTES))
        edges += file.read()
    if STATUS.encode() not in edges or path.suffix.lower() != ".gpkg":
        return STATUS.encode() in edges
    import pyogrio

    from geoconf import gdal

    try:
        with gdal.readable(path) as plain:
            return {name for name, _ in pyogrio.list_layers(plain)} <= {NAME, "layer_styles"}
    except pyogrio.errors.DataSourceError:
        return False


def _csv(annotated: Annotated, path: Path) -> None:
    frames = ahead(_flat(table) for table, _ in annotated.pieces())
    styles = [each.text_style for each in annotated.originals if each.text_style]
    if len(styles) < len(annotated.originals):
        # These cells meet a spreadsheet for the first time, and must not run as formulas.
        spreadsheet.write(Layer(NAME, lambda: (frame.lazy() for frame in frames)), path)
        return
    # The spreadsheet that saved the input should open this too.
    separator, encoding = styles[0]
    first = next(frames)
    decimal_commas = first.select(pl.col(pl.String).str.contains(r"^-?\d+,\d+$").any())
    has_decimal_commas = separator != "," and any(decimal_commas.row(0))
    with path.open("wb", buffering=0) as file:
        for frame in chain([first], frames):
            frame.write_csv(
                file,
                include_header=frame is first,
                include_bom=frame is first and encoding != "utf-8",
                separator=separator,
                decimal_comma=has_decimal_commas,
            )


def _flat(table: pa.Table) -> pl.DataFrame:
    """Return cells that CSV can hold: shapes as WKT, lists and records as JSON, and bytes in hex."""
    for name in crs_of_shapes(table.schema):
        table = table.set_column(table.schema.get_field_index(name), name, wkt_of(table[name]))
    return pl.DataFrame([_flat_column(column) for column in polars_of(table)])


def _flat_column(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return as_json(column) if column.dtype.is_nested() else column


def _parquet(annotated: Annotated, path: Path) -> None:
    import pyarrow.parquet as pq

    tables = ahead(table for table, _ in annotated.pieces())
    first = next(tables)
    schema = _with_geo_metadata(first.schema)
    with pq.ParquetWriter(path, schema, use_dictionary=[STATUS]) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _with_geo_metadata(schema: pa.Schema) -> pa.Schema:
    """Describe the shapes as GeoParquet does, unless the input already has."""
    shapes = crs_of_shapes(schema)
    metadata = schema.metadata or {}
    if not shapes or b"geo" in metadata:
        return schema
    from pyproj import CRS

    columns: dict[str, dict[str, object]] = {}
    for name, crs in shapes.items():
        system = crs and CRS.from_user_input(crs).to_json_dict()
        columns[name] = {"encoding": "WKB", "geometry_types": [], "crs": system}
    geo = {"version": "1.1.0", "primary_column": next(iter(columns)), "columns": columns}
    return schema.with_metadata(metadata | {b"geo": json.dumps(geo)})


def _geopackage(annotated: Annotated, path: Path) -> None:
    """Write the input's own shapes in their own CRS or, if it has none, the pins."""
    import pyogrio
    from pyproj import CRS

    from geoconf import gdal

    own = annotated.own_schema
    shapes = crs_of_shapes(own)
    geometry, crs = next(iter(shapes.items()), (_unused("geom", own), "EPSG:4326"))
    key = (own.metadata or {}).get(FEATURE_ID, b"").decode() or _unused("fid", own)
    tables = ahead(_features(table, pins, geometry) for table, pins in annotated.pieces())
    first = next(tables)
    # GDAL would hide the cause of an error in the stream that it reads.
    failures: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for table in chain([first], tables):
                yield from table.to_batches()
        except BaseException as error:
            failures.append(error)

    try:
        with gdal.writable(path) as draft:
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(first.schema, batches()),
                str(draft),
                layer=NAME,
                driver="GPKG",
                geometry_name=geometry,
                geometry_type=_geometry_type(annotated, geometry) if shapes else "Point",
                crs=crs and CRS.from_user_input(crs).to_wkt(),
                dataset_options=gdal.GEOPACKAGE_OPTIONS,
                layer_options={"FID": key, "GEOMETRY_NAME": geometry},
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)) from error
    if failures:
        raise failures[0]


def _geometry_type(annotated: Annotated, name: str) -> str:
    """Return "Point" if every shape is a point of two coordinates, and otherwise GDAL's word for any shape."""
    import pyarrow.compute as pc

    point_bytes = 21
    for original in annotated.originals:
        for batch in original.batches():
            if name not in batch.schema.names:
                continue
            if pc.any(pc.not_equal(pc.binary_length(batch[name]), point_bytes)).as_py():
                return "Unknown"
    return "Point"


def _features(table: pa.Table, pins: pl.DataFrame, geometry: str) -> pa.Table:
    shapes = crs_of_shapes(table.schema)
    columns: dict[str, pa.Array | pa.ChunkedArray] = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name.lower() in map(str.lower, columns):
            raise GeoconfError(
                f"A GeoPackage cannot hold two columns called {name}, in any letter case. "
                "Rename one, or annotate to Parquet."
            )
        if name in shapes and name != geometry:
            cells = wkt_of(cells)
        elif pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        elif cells.type in (pa.null(), pa.string_view()):
            cells = cells.cast(pa.large_string())
        elif pa.types.is_timestamp(cells.type) and cells.type.tz:
            # GDAL would write the time in UTC, and leave out that it is.
            cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))
        elif pa.types.is_nested(cells.type) or pa.types.is_duration(cells.type):
            cells = _flat_column(pl.Series(cells)).to_arrow(compat_level=pl.CompatLevel.oldest())
        columns[name] = cells
    if not shapes:
        columns[geometry] = points(*(pins[name].to_numpy() for name in PIN)).wkb()
    return pa.table(columns)


def _unused(name: str, schema: pa.Schema) -> str:
    while name in map(str.lower, schema.names):
        name += "_"
    return name


WRITERS = {".csv": _csv, ".parquet": _parquet, ".gpkg": _geopackage}
