"""Which files of a folder are its table."""

from pathlib import Path

from geoconf.errors import GeoconfError, listed
from geoconf.reading.containers.source import Source

SUFFIXES = (".parquet", ".pq")


def files_of(source: Source) -> tuple[list[Path], list[str]]:
    """The table's files, and the names of the folders and files that hold other Parquet."""
    if not source.path.is_dir():
        return [source.path], []
    _refuse_history(source)
    paths = []
    passed_over = set()
    for path in sorted(filter(_is_parquet, source.path.rglob("*"))):
        names = path.relative_to(source.path).parts
        hidden = next(filter(_is_hidden, names), None)
        if hidden:
            passed_over.add(hidden)
        else:
            paths.append(path)
    if not paths:
        but = f" but unfinished or hidden ones ({listed(sorted(passed_over))})"
        raise GeoconfError(
            f"{source.name} is a folder with no Parquet files{but if passed_over else ''}. "
            "Name the files in it."
        )
    return paths, sorted(passed_over)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def _is_hidden(name: str) -> bool:
    """As Spark and Hive have it: `_temporary` and `.staging` are, and a partition `_day=1` is not."""
    if name.startswith("_"):
        return "=" not in name
    return name.startswith(".")


def _refuse_history(source: Source) -> None:
    """A Delta table keeps the files of rows that were since changed or deleted."""
    for log in source.path.glob("_delta_log/*.json"):
        if b'{"remove":' in log.read_bytes():
            raise GeoconfError(
                f"{source.name} is a Delta table, whose files also hold replaced and deleted rows. "
                "Export it as plain Parquet."
            )
