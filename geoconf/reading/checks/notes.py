"""Lines of a table that are somebody's note, and would otherwise count as abstentions."""

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.schema import NO_TEXT
from geoconf.reading.roles.assignment import Assignment


def note_problems(
    batch: pl.DataFrame, columns: list[str], assignment: Assignment, true: pl.DataFrame
) -> pl.Expr:
    """Where rows have ids and true points, a line with nothing but a few words is a note. Null on other lines."""
    if assignment.true is None or "id" not in assignment.roles:
        return NO_TEXT
    suspects = true["lat"].is_null().arg_true()
    if suspects.is_empty():
        return NO_TEXT
    cells = pl.DataFrame([as_text(batch[INPUT + name].gather(suspects)) for name in columns])
    label = INPUT + assignment.roles.get("label", "")
    n_filled = pl.sum_horizontal(pl.all().is_not_null())
    has_words = pl.any_horizontal(pl.exclude(label).str.contains(" ", literal=True))
    notes = suspects.filter(cells.select((n_filled == 1) & has_words).to_series())
    is_note = pl.int_range(pl.len()).is_in(notes.implode())
    return pl.when(is_note).then(pl.lit("a note, not a row; remove it"))
