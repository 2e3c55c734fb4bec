"""A second process that writes one spatial layer to a GeoPackage of its own, to be copied into the real one."""

import json
import sqlite3
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from geoconf.export.formats import gdal_layer

TRIGGERS = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
CORNERS = "min_x, min_y, max_x, max_y"


class LayerProcess:
    """It starts at once. When `stack` closes it is ended, and its scratch files in `folder` go."""

    def __init__(
        self,
        stack: ExitStack,
        batches: pa.RecordBatchReader,
        name: str,
        kind: str | None,
        folder: Path,
    ) -> None:
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
        self._name = name
        self._path = str(scratch / "layer.gpkg")
        source = str(scratch / "batches")
        _store(batches, source)
        arguments = json.dumps([source, self._path, name, kind, {}])
        command = [sys.executable, "-P", gdal_layer.__file__, arguments]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE)
        stack.enter_context(self._process)
        stack.callback(self._process.kill)

    def copy_into(self, database: sqlite3.Connection) -> None:
        """Fill the empty layer of the same name, index and all, with its triggers out of the way."""
        self._wait()
        database.execute("ATTACH ? AS aside", [self._path])
        triggers = dict(database.execute(TRIGGERS, [self._name]))
        statements = [f'DROP TRIGGER main."{trigger}"' for trigger in triggers]
        statements += _copying_statements(self._name)
        statements.append("DETACH aside")
        statements += triggers.values()
        database.executescript(";\n".join(statements))

    def _wait(self) -> None:
        _, stderr = self._process.communicate()
        if self._process.returncode:
            complaint = stderr.decode(errors="replace").strip()
            raise sqlite3.DatabaseError(complaint or "its writer was stopped")


def _store(batches: pa.RecordBatchReader, path: str) -> None:
    with pa.ipc.new_stream(path, batches.schema) as file:
        for batch in batches:
            file.write_batch(batch)


def _copying_statements(name: str) -> list[str]:
    index = f"rtree_{name}_{gdal_layer.GEOMETRY}"
    statements = []
    for table in (name, f"{index}_node", f"{index}_parent", f"{index}_rowid"):
        statements.append(f"DELETE FROM main.{table}")
        statements.append(f"INSERT INTO main.{table} SELECT * FROM aside.{table}")
    own = f"WHERE table_name = '{name}'"
    return [
        *statements,
        f"UPDATE main.gpkg_contents SET ({CORNERS}) = (SELECT {CORNERS} FROM aside.gpkg_contents {own}) {own}",
        f"UPDATE main.gpkg_ogr_contents SET feature_count = (SELECT max(fid) FROM main.{name}) {own}",
    ]
