"""CSV, TSV and other delimited text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.delimited.blocks import Block, BlockFile, Position
from geoconf.reading.containers.delimited.guess import (
    HEAD_CHARACTERS,
    SEPARATORS,
    Guess,
    best_guess,
)
from geoconf.reading.containers.delimited.parser import BlockParser
from geoconf.reading.containers.grid.accounting import accounted_for, without_unused_columns
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import PROBLEM, Table
from geoconf.reading.containers.text import as_plain_utf8, open_text


def read_delimited(source: Source, encoding: str, reading: Reading) -> Table:
    """The table in a text file. Of a large file, only the first block is read now."""
    with open_text(source.path, source.name, encoding) as text:
        head = text.read(HEAD_CHARACTERS)
        is_plain = encoding == "utf-8" and text.newlines == "\n"
    guess = best_guess(head, source.name, reading.columns.values())
    guess.header.require_real(source.name)
    separators = SEPARATORS[guess.syntax.separator]
    form = f"text ({encoding}, {separators}{guess.header.note})"

    path = source.path if is_plain else as_plain_utf8(source, encoding)
    file = BlockFile(source.name, path, guess.syntax, len(guess.header.names))
    body = _Body(source, file, guess)
    first_block = file.block_at(file.position_after(guess.lines_above))
    first = body.frame(first_block)
    batches = partial(body.batches, first, first_block.following)
    if file.is_large:
        return Table(source.name, form, first, stream=batches)
    whole = without_unused_columns(pl.concat(batches()), guess.header)
    return Table(source.name, form, whole)


@dataclass(frozen=True)
class _Body:
    """The records below the header."""

    # Held, because an unpacked or recoded file lasts only as long as its source.
    source: Source
    file: BlockFile
    guess: Guess

    def batches(self, first: pl.DataFrame, rest: Position) -> Iterator[pl.DataFrame]:
        yield first
        yield from map(self.frame, self.file.blocks_from(rest))

    def frame(self, block: Block) -> pl.DataFrame:
        header = self.guess.header
        names = table.input_names(header.names, self.source.name)
        parser = BlockParser(self.source.name, self.guess.syntax, len(names), header.headerless)
        frame = parser.parse(block)
        frame.columns = [*names, PROBLEM]
        are_last = block.following.offset == self.file.path.stat().st_size
        return accounted_for(frame, header, self.source.name, are_last=are_last)
