"""The geocoders that a scorecard is given, each with a name of its own."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.export.reopen import SUMMARY
from geoconf.inputs.read import AnswerReader, Answers, with_named_locales
from geoconf.jobs.compare.pairing import Side
from geoconf.paths import user_path
from geoconf.table.fields import COORDINATES, Split

FORMS = (
    "Give a file or an audit's folder for each, one table with a geocoder column (--column "
    "geocoder=NAME), or one table with columns such as google_lat, google_lon, here_lat and here_lon."
)


def read_entrants(inputs: Sequence[Any], reader: AnswerReader) -> list[Answers]:
    """At least two geocoders, in the order given."""
    named = list(with_named_locales(inputs))
    entrants = []
    for name, given in named:
        if _is_output_folder(given):
            entrants.append(_of_audit(user_path(given), name))
        else:
            entrants += reader.read(given, name, is_alone=len(named) == 1)
    if len(entrants) < 2:
        raise GeoconfError(
            f"A scorecard needs two geocoders or more, and found {len(entrants)}. {FORMS}"
        )
    entrants = [_with_a_name(each, entrants) for each in entrants]
    _refuse_shared_names(entrants)
    return entrants


def are_releases(entrants: Sequence[Answers]) -> bool:
    """Whether all are audits, each of another model version."""
    versions = {each.model_version for each in entrants if each.model_version}
    return len(versions) == len(entrants)


def _is_output_folder(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and (user_path(given) / SUMMARY).exists()


def _of_audit(path: Path, name: str | None) -> Answers:
    side = Side.open(path)
    rows = side.with_invalid()
    repeats_a_row = ~pl.struct("id", "label", "locale", *COORDINATES).is_first_distinct()
    # An audit marks only the copies that have an error.
    is_copy = pl.col("split").eq_missing(Split.COPY.value)
    is_copy |= repeats_a_row & pl.col("error_m").is_null()
    rows = rows.with_columns(is_copy=is_copy, line=pl.lit(None, pl.Int64), own_locale="locale")
    return Answers(
        name=name or path.resolve().name,
        source=str(path),
        rows=rows,
        paths=sorted(path.iterdir()),
        description=f"Read the audit {side.name}.",
        model_version=side.fitted.model_version,
    )


def _with_a_name(entrant: Answers, entrants: list[Answers]) -> Answers:
    """Frames are numbered. `google/out.csv` and `here/out.csv` go by their folders."""
    if not entrant.name:
        return replace(entrant, name=f"geocoder {entrants.index(entrant) + 1}")
    namesakes = [each for each in entrants if each.name == entrant.name]
    folders = {_folder_of(each) for each in namesakes}
    if len(namesakes) > 1 and len(folders) == len(namesakes):
        return replace(entrant, name=f"{_folder_of(entrant)}/{entrant.name}")
    return entrant


def _folder_of(entrant: Answers) -> str:
    return Path(entrant.source).absolute().parent.name


def _refuse_shared_names(entrants: list[Answers]) -> None:
    counts = Counter(each.name for each in entrants)
    shared = [name for name, count in counts.items() if count > 1]
    if shared:
        raise GeoconfError(
            f"Several geocoders are called {listed(shared)}. Give each once, or name them, as in NAME=FILE."
        )
