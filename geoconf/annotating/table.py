"""The annotated table: the lines of every input, side by side with their rows' status and radii."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa
import shapely

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import ANNOTATION, RESOLVED, Status
from geoconf.model.layer import Layer, point_at
from geoconf.model.observations import is_placed
from geoconf.reading.read import TYPE_NAME, Original, crs_of_shapes

if TYPE_CHECKING:
    import pandas as pd

NAME = "annotated"
STATUS = "geoconf_status"
RADIUS = "geoconf_radius_m"
PIN = ("geoconf_pin_lat", "geoconf_pin_lon")


def added_columns(radii: dict[str, pl.Expr], withdrawn: Sequence[str]) -> list[pl.Expr]:
    """Return the columns to add to judged rows, and their `PIN`. A radius with no guarantee is null."""
    is_withdrawn = pl.col("locale").cast(pl.String).is_in(list(withdrawn))
    status = (
        pl.when(~is_placed)
        .then(pl.col("outcome").cast(pl.String))
        .when(is_withdrawn & (pl.col("status") != Status.UNBOUNDED))
        .then(pl.lit("withdrawn"))
        .otherwise(pl.col("status").cast(pl.String))
    )
    columns = [status.alias(STATUS)]
    for name, radius in radii.items():
        columns.append(pl.when(is_placed & ~is_withdrawn).then(radius).alias(f"geoconf_{name}"))
    for name, coordinate in zip(PIN, RESOLVED, strict=True):
        columns.append(pl.when(is_placed).then(coordinate).alias(name))
    return columns


@dataclass(frozen=True)
class Annotated:
    """Every line of the inputs, once and in order, with the added columns. It is made a batch at a time."""

    originals: Sequence[Original]
    # The `added_columns` of every row, in order, in at least one frame.
    verdicts: Callable[[], Iterator[pl.DataFrame]]
    # How many of a row's ranked candidates its radius is drawn round.
    most_pins: int
    radius_column: str | None = None

    def check(self) -> None:
        """Refuse inputs that cannot share a table, or a radius column that cannot be filled."""
        name, names = self.radius_column, self.own_schema.names
        if name is None:
            return
        if self.most_pins > 1:
            raise GeoconfError(
                "--radius-column holds one circle, but these radii guarantee several candidates' "
                "circles together. Audit without --candidates."
            )
        if names.count(name) != 1:
            raise GeoconfError(
                f"--radius-column {name}: {self.originals[0].name} needs one column of that name. "
                f"Add a blank one, or choose from {listed(names, 30)}."
            )
        kind = pl.Series(pa.nulls(0, self.own_schema.field(name).type)).dtype
        if not (kind.is_numeric() or kind == pl.String):
            raise GeoconfError(
                f"--radius-column {name}: that column is of type {kind}, and cannot hold metres. "
                "Choose a column of numbers or text."
            )

    @cached_property
    def own_schema(self) -> pa.Schema:
        """The user's columns, over all inputs. An earlier run's give way, so that no stale radius stays."""
        schemas = [next(each.batches()).schema for each in self.originals]
        schema = schemas[0] if len(schemas) == 1 else _united(schemas)
        fields = []
        for field in schema:
            if field.name == self.radius_column:
                fields.append(field.with_type(_fillable(field.type)))
            elif not ANNOTATION.fullmatch(field.name):
                fields.append(field)
        return pa.schema(fields, schema.metadata)

    def pieces(self) -> Iterator[tuple[pa.Table, pl.DataFrame]]:
        """Yield each batch of the table, with its lines' `PIN`."""
        for batch, verdicts in self._paired():
            progress.checkpoint()
            table = _conformed(batch, self.own_schema)
            if self.radius_column is not None:
                table = _filled(table, self.radius_column, verdicts[RADIUS])
            added = verdicts.drop(PIN).to_arrow(compat_level=pl.CompatLevel.oldest())
            for field, column in zip(added.schema, added.columns, strict=True):
                table = table.append_column(field, column)
            yield table, verdicts.select(PIN)

    def layer(self) -> Layer:
        """Return the table as a layer of pins. A geometry that is not the pin becomes the text NAME_wkt."""
        sql_types = tuple(
            (field.name, field.metadata[TYPE_NAME].decode())
            for field in self.own_schema
            if pa.types.is_string(field.type) and TYPE_NAME in (field.metadata or {})
        )
        return Layer(NAME, self._layer_parts, point_at("geoconf_pin", private=True), sql_types)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the user's own frame with the added columns, or else a frame of the table."""
        import pandas as pd

        if any(each.frame is None for each in self.originals):
            return _pandas_of(pa.concat_tables(table for table, _ in self.pieces()))
        frame = pd.concat([each.frame for each in self.originals]).copy()
        verdicts = pl.concat(verdicts for _, verdicts in self._paired()).drop(PIN)
        frame = frame.drop(columns=[name for name in frame if ANNOTATION.fullmatch(str(name))])
        if self.radius_column is not None:
            frame[self.radius_column] = _filled_series(frame[self.radius_column], verdicts[RADIUS])
        for column in verdicts:
            frame[column.name] = column.to_numpy()
        return frame

    def _layer_parts(self) -> Iterator[pl.LazyFrame]:
        shapes = crs_of_shapes(self.own_schema)
        is_pin = all(each.is_pin_geometry for each in self.originals)
        for table, pin in self.pieces():
            for name in shapes:
                text = None if is_pin else wkt_of(table[name])
                table = table.drop_columns(name)
                if text is not None:
                    table = table.append_column(f"{name}_wkt", text)
            yield polars_of(table).hstack(pin).lazy()

    def _paired(self) -> Iterator[tuple[pa.RecordBatch, pl.DataFrame]]:
        rows = _Queue(self.verdicts())
        for original in self.originals:
            lines = rows if original.ranks is None else self._by_line(rows, original.ranks())
            for batch in original.batches():
                verdicts = lines.take(batch.num_rows)
                if len(verdicts) < batch.num_rows:
                    raise _changed(original)
                yield batch, verdicts
        if len(rows.take(1)):
            raise _changed(self.originals[-1])

    def _by_line(self, rows: "_Queue", ranks: pl.DataFrame) -> "_Queue":
        """Give each line its row's verdict. A candidate that the radius is not drawn round gets none."""
        lines = rows.take(ranks["row"].n_unique())[ranks["row"]]
        is_drawn = pl.lit(ranks["rank"] <= self.most_pins)
        lines = lines.with_columns(
            pl.when(is_drawn).then(pl.exclude(STATUS, *PIN)),
            pl.when(pl.lit(ranks["rank"] == 1)).then(pl.col(PIN)),
            pl.when(is_drawn).then(STATUS).otherwise(pl.lit("candidate")),
        )
        return _Queue(iter([lines]))


class _Queue:
    """Rows that arrive in frames of one size and leave in frames of another."""

    def __init__(self, frames: Iterator[pl.DataFrame]) -> None:
        self._frames = frames
        self._waiting = next(frames)

    def take(self, n_rows: int) -> pl.DataFrame:
        """Return the next `n_rows` rows, or as many as are left."""
        while len(self._waiting) < n_rows and (more := next(self._frames, None)) is not None:
            self._waiting = pl.concat([self._waiting, more])
        taken, self._waiting = self._waiting.head(n_rows), self._waiting.slice(n_rows)
        return taken


def polars_of(table: pa.Table) -> pl.DataFrame:
    """Convert a table to Polars. An extension type, such as UUID, becomes the type that stores it."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in columns:
            raise GeoconfError(f"The input has two columns called {name}. Rename one.")
        if isinstance(column.type, pa.BaseExtensionType):
            columns[name] = pl.Series(column.combine_chunks().storage)
        elif (getattr(column.type, "tz", None) or "").startswith(("+", "-")):
            # Polars has no zone for an offset like +05:30.
            columns[name] = pl.Series(column.cast(pa.timestamp(column.type.unit, "UTC")))
        else:
            columns[name] = pl.Series(column)
    return pl.DataFrame(columns)


def wkt_of(wkb: pa.ChunkedArray) -> pa.Array:
    """Return Well-Known Binary as Well-Known Text, with every digit."""
    return pa.array(shapely.to_wkt(_shapes(wkb), rounding_precision=-1), pa.string())


def _shapes(wkb: pa.ChunkedArray) -> Any:
    return shapely.from_wkb(wkb.to_numpy(), on_invalid="ignore")


def _changed(original: Original) -> GeoconfError:
    return GeoconfError(
        f"{original.name} has changed since it was read, so it cannot be annotated. Run again."
    )


def _united(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Return the columns of all schemas. One whose types have no common type becomes text."""
    by_name: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            by_name.setdefault(field.name, []).append(field)
    fields = []
    for name, namesakes in by_name.items():
        alone = [pa.schema([field.with_nullable(True)]) for field in namesakes]
        if len({str(crs_of_shapes(schema)) for schema in alone}) > 1:
            raise GeoconfError(
                f"The inputs' column {name} is not in one coordinate system. Annotate each by itself."
            )
        field = pa.field(name, pa.large_string())
        with suppress(pa.ArrowException):
            field = pa.unify_schemas(alone, promote_options="permissive").field(0)
        fields.append(field)
    return pa.schema(fields)


def _conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.Table:
    if batch.schema.equals(schema):
        return pa.Table.from_arrays(batch.columns, schema=schema)
    columns = []
    for field in schema:
        is_present = field.name in batch.schema.names
        cells = batch[field.name] if is_present else pa.nulls(batch.num_rows, field.type)
        try:
            columns.append(cells.cast(field.type))
        except pa.ArrowException as error:
            raise GeoconfError(
                f"The inputs differ in the type of {field.name} ({error}). Annotate each by itself."
            ) from error
    return pa.Table.from_arrays(columns, schema=schema)


def _fillable(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _fillable(kind.value_type)
    return pa.int64() if pa.types.is_null(kind) else kind


def _whole_metres(radii: pl.Series) -> pl.Series:
    return radii.ceil().clip(lower_bound=1).cast(pl.Int64)


def _filled(table: pa.Table, name: str, radii: pl.Series) -> pa.Table:
    """Put the radii in the blank cells of a column, which keeps its type."""
    cells = pl.Series(table[name])
    is_blank = cells.is_null()
    if cells.dtype == pl.String:
        is_blank |= cells.str.strip_chars() == ""
    elif cells.dtype.is_float():
        is_blank |= cells.is_nan()
    field = table.schema.field(name)
    try:
        metres = _whole_metres(radii).set(~is_blank, None).cast(cells.dtype)
    except pl.exceptions.InvalidOperationError as error:
        raise GeoconfError(
            f"--radius-column {name}: its type, {field.type}, is too small for these radii. Widen it."
        ) from error
    filled = metres.zip_with(metres.is_not_null(), cells).to_arrow().cast(field.type)
    return table.set_column(table.schema.get_field_index(name), field, filled)


def _filled_series(cells: "pd.Series", radii: pl.Series) -> "pd.Series":
    """As `_filled`, for a pandas column."""
    import pandas as pd

    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    is_blank = cells.isna().to_numpy() | (cells.astype(str).str.strip() == "").to_numpy()
    wanted = np.flatnonzero(is_blank & radii.is_not_null().to_numpy())
    metres = _whole_metres(radii).gather(wanted)
    if pd.api.types.is_string_dtype(cells.dropna()) and (cells.dtype != object or cells.count()):
        metres = metres.cast(pl.String)
    cells = cells.copy()
    try:
        cells.iloc[wanted] = pd.array(metres.to_list(), dtype=cells.dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise GeoconfError(
            f"radius_column {cells.name}: its type, {cells.dtype}, cannot hold these radii. Widen it."
        ) from error
    return cells


def _pandas_of(table: pa.Table) -> "pd.DataFrame":
    """Convert a table. Integers with blanks stay integers, and shapes make it a GeoDataFrame."""
    import pandas as pd

    frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True)
    for field in table.schema:
        if pa.types.is_integer(field.type) and table[field.name].null_count and field.name in frame:
            nullable = str(field.type).replace("uint", "UInt").replace("int", "Int")
            frame[field.name] = frame[field.name].astype(nullable)
    shapes = crs_of_shapes(table.schema)
    if not shapes:
        return frame
    import geopandas

    for name, crs in shapes.items():
        frame[name] = geopandas.array.from_shapely(_shapes(table[name]), crs=crs)
    return geopandas.GeoDataFrame(frame, geometry=next(iter(shapes)))
