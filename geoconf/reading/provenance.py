"""Where rows came from, and how each input was read: plain facts that hold no open file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from geoconf.model.fields import INPUT
from geoconf.model.input_columns import InputColumns
from geoconf.reading.batches import Input
from geoconf.reading.row_maker import RowMaker


@dataclass(frozen=True)
class InputFacts:
    """How one input is read."""

    name: str
    form: str
    layers: list[str]
    # Each geometry's CRS in the file, or None.
    geometries: dict[str, str | None]
    columns: list[str]
    # Empty if none was recognised.
    geocoder: str
    roles: dict[str, str]
    # Where these three come from, in words.
    resolved: str
    true: str
    locale: str

    @classmethod
    def of(cls, given: Input) -> Self:
        """The facts of an input whose columns have their roles."""
        table, maker = given.table, given.maker
        return cls(
            name=table.name,
            form=table.form,
            layers=list(table.layers),
            geometries=dict(table.geometries),
            columns=list(table.columns),
            geocoder=maker.assignment.dialect.name,
            roles=dict(maker.assignment.roles),
            resolved=_resolved_text(maker),
            true=_true_text(maker),
            locale=_locale_text(maker),
        )

    @property
    def sentence(self) -> str:
        """The main facts, in a line."""
        form = self.form
        if self.geocoder:
            form += f", {self.geocoder} output"
        points = f"resolved point {self.resolved}; true point {self.true}"
        return f"Read {self.name} as {form}: {points}; locale {self.locale}."


@dataclass(frozen=True, eq=False)
class Provenance:
    """What results and shared files need to know of their rows. It is small, and can be pickled."""

    inputs: tuple[InputFacts, ...]
    truth_name: str | None
    gazetteer_name: str | None
    # Every file that was read, so that none is ever written over.
    paths: tuple[Path, ...]
    columns: InputColumns
    gazetteer_columns: frozenset[str]
    # Whether a row may have several candidates.
    ranked: bool
    _samples: dict[str, pl.Series]

    @classmethod
    def of(cls, inputs: Sequence[Input], columns: InputColumns) -> Self:
        """The provenance of inputs that share one gazetteer and one truth file."""
        truth, gazetteer = inputs[0].maker.truth, inputs[0].maker.gazetteer
        paths = [path for each in inputs for path in each.table.paths]
        gazetteer_columns: set[str] = set()
        if gazetteer:
            paths += gazetteer.paths
            own = {name for each in inputs for name in each.table.columns}
            gazetteer_columns = set(columns.types) - own
        if truth:
            paths += truth.paths
        return cls(
            inputs=tuple(map(InputFacts.of, inputs)),
            truth_name=truth.name if truth else None,
            gazetteer_name=gazetteer.name if gazetteer else None,
            paths=tuple(dict.fromkeys(paths)),
            columns=columns,
            gazetteer_columns=frozenset(gazetteer_columns),
            ranked=any(each.ranked for each in inputs),
            _samples={name: _sample(inputs, name) for name in columns.types},
        )

    @property
    def input_names(self) -> list[str]:
        """Each input as the user named it."""
        return [each.name for each in self.inputs]

    @property
    def title(self) -> str:
        """A name for files that are sent on, where a path would say more than it should."""
        first, *others = self.input_names
        title = Path(first).name
        if others:
            title += f" and {len(others)} more"
        return title

    def sample(self, column: str) -> pl.Series:
        """Some thousands of an input column's cells, without nulls. Empty unless it holds text."""
        return self._samples[column]


def _resolved_text(maker: RowMaker) -> str:
    point = maker.assignment.resolved
    if maker.gazetteer is None:
        return str(point)
    if point:
        return f"{point} (only further columns come from {maker.gazetteer.name})"
    return f"by {maker.assignment.roles['place_id']} from {maker.gazetteer.name}"


def _true_text(maker: RowMaker) -> str:
    if maker.truth:
        key = maker.assignment.roles.get("id", "each row's content")
        return f"{maker.truth.point} of {maker.truth.name} by {key}"
    return str(maker.assignment.true or "none")


def _locale_text(maker: RowMaker) -> str:
    if maker.locale:
        return maker.locale
    return "from " + maker.assignment.roles.get("locale", "the truth file")


def _sample(inputs: Sequence[Input], column: str) -> pl.Series:
    texts = [pl.Series(dtype=pl.String)]
    for each in inputs:
        cells = each.table.sample.get_column(INPUT + column, default=None)
        if cells is not None and cells.dtype == pl.String:
            texts.append(cells)
    return pl.concat(texts).drop_nulls()
