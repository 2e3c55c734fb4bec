"""Reading an output folder back, from whichever registered format it has."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.formats import LAYER_FORMATS, Format
from geoconf.paths import user_path
from geoconf.writing.formats import driver_of

SUMMARY = "summary.json"


@dataclass(frozen=True)
class Exported:
    """The output folder of `audit` or `apply`, with the content of its summary.json."""

    path: Path
    summary: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read the folder's summary.json. Raises `GeoconfError` if it is missing, damaged or from a
        later geoconf.
        """
        path = user_path(path)
        try:
            summary = json.loads((path / SUMMARY).read_bytes())
            if summary["format_version"] != 1:
                raise GeoconfError(f"{path} was written by a later geoconf. Upgrade geoconf.")
            if "rows" not in summary["counts"]:
                raise KeyError("rows")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GeoconfError(
                f"{path} has no whole {SUMMARY}. Give the output folder of `geoconf audit` or `geoconf apply`."
            ) from error
        return cls(path, summary)

    def has_layer(self, name: str) -> bool:
        """Return whether some format holds the layer. An empty layer may have no file."""
        return bool(self._formats_with(name))

    def layer(self, name: str, types: dict[str, Any]) -> pl.DataFrame:
        """Read these fields of a layer, as these types, from the quickest format in the folder.

        A field that the layer lacks is null. So is a cell that is not of its field's type, because
        the layer `invalid` keeps cells as they were typed.
        """
        formats = self._formats_with(name)
        if not formats:
            names = listed(each.name for each in LAYER_FORMATS)
            raise GeoconfError(
                f"{self.path} has no layers. Audit again with one of these --formats: {names}."
            )
        quickest = min(formats, key=lambda each: each.read_rank)
        read = driver_of(quickest).read
        frames = [pl.DataFrame(schema=types)]
        try:
            for path in quickest.paths(self.path.absolute(), name):
                for batch in read(path, name, list(types), False):
                    frames.append(_with_types(batch.fields, types))
        except (OSError, ValueError, pl.exceptions.PolarsError) as error:
            raise GeoconfError(
                f"{self.path}: the layer {name} cannot be read ({error}). Audit again."
            ) from error
        return pl.concat(frames)

    def _formats_with(self, layer: str) -> list[Format]:
        return [each for each in LAYER_FORMATS if each.paths(self.path, layer)]


def _with_types(frame: pl.DataFrame, types: dict[str, Any]) -> pl.DataFrame:
    missing = pl.repeat(None, len(frame), eager=True)
    columns = {}
    for field, kind in types.items():
        columns[field] = frame.get_column(field, default=missing).cast(kind, strict=False)
    return pl.DataFrame(columns)
