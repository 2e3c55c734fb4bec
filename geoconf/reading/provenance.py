"""Where rows came from: each input's plan, the files that were read, and the user's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from geoconf.model import headings
from geoconf.model.input_columns import InputColumns
from geoconf.reading.batches import Input
from geoconf.reading.plan import ReadPlan

TRUTH_WORDS = headings.TRUE_WORDS - {"ref", "reference"}
ERROR_NAMES = {
    "error", "errorm", "errorkm", "distance", "distancem", "distancekm", "dist", "distm", "distkm",
    "covered", "missed", "iscorrect",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a result keeps about its inputs, in place of the rows. It can be pickled."""

    inputs: tuple[ReadPlan, ...]
    truth_name: str | None
    gazetteer_name: str | None
    # Every file that was read, so that none is ever written over.
    paths: tuple[Path, ...]
    columns: InputColumns
    gazetteer_columns: frozenset[str]
    # Whether a row may have several candidates.
    ranked: bool

    @classmethod
    def of(cls, inputs: Sequence[Input], columns: InputColumns) -> Self:
        """Describe inputs that share one gazetteer and one truth file."""
        truth, gazetteer = inputs[0].plan.truth, inputs[0].plan.gazetteer
        paths = [path for each in inputs for path in each.plan.paths]
        gazetteer_columns: set[str] = set()
        if gazetteer:
            paths += gazetteer.paths
            own = {name for each in inputs for name in each.plan.columns}
            gazetteer_columns = set(columns.types) - own
        if truth:
            paths += truth.paths
        return cls(
            inputs=tuple(each.plan for each in inputs),
            truth_name=truth.name if truth else None,
            gazetteer_name=gazetteer.name if gazetteer else None,
            paths=tuple(dict.fromkeys(paths)),
            columns=columns,
            gazetteer_columns=frozenset(gazetteer_columns),
            ranked=any(each.plan.is_ranked for each in inputs),
        )

    @property
    def input_names(self) -> list[str]:
        """Each input as the user named it."""
        return [each.name for each in self.inputs]

    @property
    def title(self) -> str:
        """The first input's file name without its folder, like "a.csv and 2 more"."""
        first, *others = self.input_names
        title = Path(first).name
        if others:
            title += f" and {len(others)} more"
        return title
