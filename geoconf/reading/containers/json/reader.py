"""JSON, JSON Lines and GeoJSON: finding the records in a file."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from geoconf.reading.containers.json.batches import records_of_document, records_of_lines
from geoconf.reading.containers.json.parsing import parse_values
from geoconf.reading.containers.json.records import table_of
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Table
from geoconf.reading.containers.text import open_text


def read_json(source: Source, encoding: str) -> Table:
    """The table in one JSON document, or in many that are a record each."""
    name = source.name
    with no_garbage_collection():
        with open_text(source.path, name, encoding) as file:
            values = parse_values(file.read(), name)
        if len(values) == 1:
            return table_of(records_of_document(values[0], name), name, "JSON")
        return table_of(records_of_lines(values), name, "JSON Lines")


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles; collecting meanwhile would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
