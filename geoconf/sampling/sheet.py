"""The second pass over the rows: the drawn ones, as lines for a labeller. No line holds its pin."""

import polars as pl

from geoconf.model import headings
from geoconf.model import sampling_design as design
from geoconf.model.fields import INPUT, SAMPLE_ID, TRUE
from geoconf.model.notice import Count, Notice
from geoconf.model.sampling_design import DRAW_NO, NOT_FOUND, STRATUM_ROWS, SamplingDesign
from geoconf.reading.read import CONTENT_DIGEST, ID_DIGEST, RESPONSE, RESULT, Rows, written_digests
from geoconf.sampling.census import KEY, STRATUM

# A decimal number, or JSON.
MAY_HOLD_A_POINT = r"\d\.\d|^[\[{]"
NO_NUMBER = pl.lit(None, pl.Float64)


def named_strata(strata: pl.DataFrame, kind: str, earlier: SamplingDesign | None) -> pl.DataFrame:
    """A census's strata, each with its name and size on the sheet, and the number of its last draw so far."""
    name = pl.format("{} #{}", pl.lit(kind.lower()), pl.int_range(pl.len()) + 1)
    named = strata.select(
        *STRATUM, name.alias(design.STRATUM), pl.col("n_placed").alias(STRATUM_ROWS)
    )
    last = (
        dict(earlier.strata.select(design.STRATUM, "last_draw_no").iter_rows()) if earlier else {}
    )
    keys = named.select(design.stratum_key()).to_series()
    return named.with_columns(
        last_draw_no=pl.Series([last.get(key, 0) for key in keys], dtype=pl.Int64)
    )


def sheet_of(drawn: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Return the lines of to-label.csv. `drawn` has candidates of a census, joined to `named_strata`."""
    found = _rows_like(drawn, rows)
    # An id serves any geocoder's output for the row, but only if no other row has it.
    is_sole_owner = pl.len().over(ID_DIGEST) == 1
    found = found.with_columns(own_id=pl.when(is_sole_owner).then(ID_DIGEST))
    # The strata take turns, so that wherever the labellers stop, each has had its share.
    progress = (pl.col("turn") - 0.5) / pl.len().over(design.STRATUM)
    lines = drawn.join(found, CONTENT_DIGEST).sort(progress, *STRATUM, design.STRATUM)
    sample_ids = written_digests(lines["own_id"].fill_null(lines[KEY]))
    return lines.select(
        pl.coalesce("id", sample_ids).alias("id"),
        "label",
        "locale",
        NO_NUMBER.alias(TRUE.lat),
        NO_NUMBER.alias(TRUE.lon),
        pl.lit(None, pl.Boolean).alias(NOT_FOUND),
        sample_ids.alias(SAMPLE_ID),
        design.STRATUM,
        STRATUM_ROWS,
        (pl.col("last_draw_no") + pl.col("turn")).alias(DRAW_NO),
    )


def key_notices(drawn: pl.DataFrame, sheet: pl.DataFrame) -> list[Notice]:
    """Warn of the lines that name their row by all its cells, since any new column orphans them."""
    by_content = written_digests(drawn[CONTENT_DIGEST])
    n_lines = int(sheet[SAMPLE_ID].is_in(by_content.implode()).sum())
    if not n_lines:
        return []
    notice = Notice(
        "keyed_by_content",
        "For {rows}, no id or query tells the row apart, so the label will join by all its cells. "
        "Keep the input exactly as it is, or give each row its own id and draw again.",
        rows=Count(n_lines, "drawn row"),
    )
    return [notice]


def _rows_like(drawn: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """The drawn rows and, for each of their ids, up to two other rows that have it."""
    is_drawn = pl.col(CONTENT_DIGEST).is_in(drawn[CONTENT_DIGEST].implode())
    shares_id = pl.col(ID_DIGEST).is_in(drawn[ID_DIGEST].drop_nulls().implode())
    is_early = pl.int_range(pl.len()).over(ID_DIGEST) < 2
    label = _query(rows)
    found: list[pl.DataFrame] = []
    for batch in rows.batches():
        alike = batch.rows.filter(is_drawn | shares_id)
        found.append(alike.select(CONTENT_DIGEST, ID_DIGEST, "id", label=label))
        distinct = pl.concat(found).unique(CONTENT_DIGEST, keep="first", maintain_order=True)
        found = [distinct.filter(is_drawn | is_early)]
    return found[0]


def _query(rows: Rows) -> pl.Expr:
    """Return the query's column or, without one, the other cells joined, less any that may reveal the pin."""
    columns = rows.columns
    if "label" in columns.roles:
        return pl.col("label")
    hidden = {*columns.from_truth, *columns.outcomes, *rows.source.gazetteer_columns}
    for players in columns.roles.values():
        hidden.update(players)
    shown = [name for name in columns.types if name not in hidden and _may_be_the_query(name)]
    if not shown:
        return pl.col("label")
    texts = [pl.col(INPUT + name).cast(pl.String) for name in shown]
    safe = [pl.when(~text.str.contains(MAY_HOLD_A_POINT)).then(text) for text in texts]
    return pl.concat_str(safe, separator=", ", ignore_nulls=True).replace("", None)


def _may_be_the_query(column: str) -> bool:
    return not column.startswith((RESULT, RESPONSE)) and not headings.axis_of(column)
