"""The runs to compare: a file, a frame or an audit's folder for each, or one table of them all."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.comparing import release_order
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import COORDINATES, RESOLVED, TRUE, Outcome, Split, Status
from geoconf.model.observations import NO_TEXT, ROW_TYPES
from geoconf.model.sampling_design import STRATUM_ROWS, saved_lines
from geoconf.paths import is_database, user_path
from geoconf.reading.read import AnswerReader, Answers, with_named_locales
from geoconf.writing.reopen import SUMMARY, Exported

FORMS = (
    "Give a file or an audit's folder for each, one table with a geocoder column (--column "
    "geocoder=NAME), or one table with columns such as google_lat, google_lon, here_lat and here_lon."
)
AUDIT_FIELDS: dict[str, Any] = {
    "row_no": pl.Int64,
    **dict.fromkeys(("id", "locale", "reason"), pl.String),
    **dict.fromkeys(("radius_m", "error_m", *COORDINATES), pl.Float64),
    "group_name": pl.Categorical,
    "split": pl.Enum(Split),
    "status": pl.Enum(Status),
}


@dataclass(frozen=True, eq=False)
class Audit(Answers):
    """A run that was read back from an audit's folder. Its rows have `AUDIT_FIELDS` too."""

    fitted: Fitted

    @classmethod
    def open(cls, path: Path, clustered_by: str | None, name: str | None = None) -> Self:
        """Read the few fields that a comparison needs, in the input's order."""
        folder = Exported.open(path)
        if folder.summary["job"] != "audit":
            raise GeoconfError(
                f"{path} is the output of apply, which calibrates nothing. Give two audits."
            )
        fitted = storage.load(folder.path / storage.FILE_NAME)
        layers = [_layer(folder, outcome, clustered_by) for outcome in Outcome]
        rows = pl.concat(layer for layer in layers if layer is not None).sort("row_no")
        folder_name = folder.path.resolve().name
        return cls(
            name=name or folder_name,
            source=str(path),
            rows=_with_design(rows, saved_lines(folder.path), fitted).drop("group_name"),
            paths=sorted(folder.path.iterdir()),
            description=f"Read the audit {_with_version(folder_name, fitted)}.",
            notices=(),
            fitted=fitted,
        )

    @property
    def title(self) -> str:
        """Its name, with the geocoder's version if it has one."""
        return _with_version(self.name, self.fitted)


def read_runs(inputs: Sequence[Any], reader: AnswerReader, releases: bool) -> list[Answers]:
    """At least two runs, each with a name of its own. Releases come oldest first, and others as given."""
    named = list(with_named_locales(inputs))
    runs: list[Answers] = []
    for name, given in named:
        if not (_is_path(given) and (user_path(given) / SUMMARY).exists()):
            found = reader.read(given, name, is_alone=len(named) == 1)
            runs += [_with_stratum_sizes(run, reader) for run in found]
        elif reader.truth_name:
            raise GeoconfError(
                f"--truth cannot replace the true points of the audit {given}. "
                "Leave it out, or give the file that was audited."
            )
        else:
            runs.append(Audit.open(user_path(given), reader.clustered_by, name))
    if len(runs) < 2:
        raise GeoconfError(
            f"A scorecard needs two geocoders or more, and found {len(runs)}. {FORMS}"
        )
    runs = [_with_a_name(run, runs) for run in runs]
    shared = [name for name, count in Counter(run.name for run in runs).items() if count > 1]
    if shared:
        raise GeoconfError(
            f"Several geocoders are called {listed(shared)}. Give each once, or name them, as in NAME=FILE."
        )
    return _oldest_first(runs, named) if releases else runs


def _with_stratum_sizes(run: Answers, reader: AnswerReader) -> Answers:
    """Add each row's `stratum_rows`. Where that is null, its weight says nothing of unlabelled rows."""
    design = reader._truth.design if reader._truth else None
    sizes = design.of_lines(run.rows["line"])[STRATUM_ROWS] if design else pl.lit(None, pl.Int64)
    return replace(run, rows=run.rows.with_columns(sizes.alias(STRATUM_ROWS)))


def _oldest_first(runs: list[Answers], named: Sequence[tuple[str | None, Any]]) -> list[Answers]:
    names = [run.name for run in runs]
    if len(named) == 1:
        order = release_order.order_in_table(names)
    elif all(_is_path(given) and not name for name, given in named):
        versions = [
            (run.fitted.model_version or "") if isinstance(run, Audit) else "" for run in runs
        ]
        order = release_order.order_of_files(names, [run.source for run in runs], versions)
    else:
        order = release_order.order_of_named(names)
    return [runs[at] for at in order] if order else runs


def _layer(folder: Exported, outcome: Outcome, clustered_by: str | None) -> pl.DataFrame | None:
    if outcome == Outcome.INVALID and not folder.has_layer(outcome.value):
        return None
    texts = {"label": folder.summary["label_column"], "cluster": clustered_by}
    types = {column: pl.String for column in texts.values() if column} | AUDIT_FIELDS
    rows = folder.layer(outcome.value, types).select(
        *AUDIT_FIELDS,
        **{
            field: pl.col(column).cast(pl.String) if column else NO_TEXT
            for field, column in texts.items()
        },
        outcome=pl.lit(outcome.value, ROW_TYPES["outcome"]),
        line=pl.lit(None, pl.Int64),
    )
    if outcome == Outcome.INVALID:
        # These are the cells as they were typed.
        return rows.with_columns(pl.lit(None, pl.Float64).alias(axis) for axis in RESOLVED)
    return rows


def _with_design(rows: pl.DataFrame, lines: pl.DataFrame | None, fitted: Fitted) -> pl.DataFrame:
    if lines is not None:
        drawn = lines.select("row_no", STRATUM_ROWS, "weight", "is_skipped")
        return rows.join(drawn, "row_no", "left", maintain_order="left")
    stratum = ("locale", "group_name", "outcome")
    has_label = pl.col(TRUE.lat).is_not_null()
    # Folders of 0.2.0 record no design. Their labels were drawn by the groups of --by, if any.
    size = pl.when(has_label & bool(fitted.method.by)).then(pl.len().over(stratum))
    return rows.with_columns(
        size.cast(pl.Int64).alias(STRATUM_ROWS),
        weight=size / has_label.sum().over(stratum),
        is_skipped=pl.lit(None, pl.Boolean),
    )


def _with_version(name: str, fitted: Fitted) -> str:
    return f"{name} (version {fitted.model_version})" if fitted.model_version else name


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and not is_database(given)


def _with_a_name(run: Answers, runs: list[Answers]) -> Answers:
    """Frames are numbered. `google/out.csv` and `here/out.csv` go by their folders."""
    if not run.name:
        return replace(run, name=f"geocoder {runs.index(run) + 1}")
    namesakes = [each for each in runs if each.name == run.name]
    folders = {_folder_of(each) for each in namesakes}
    if len(namesakes) > 1 and len(folders) == len(namesakes):
        return replace(run, name=f"{_folder_of(run)}/{run.name}")
    return run


def _folder_of(run: Answers) -> str:
    return Path(run.source).absolute().parent.name
