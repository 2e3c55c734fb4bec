"""How one file's records are written, and so where they end."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Syntax:
    """A separator and the rules round it. As in pyarrow, a quote opens a cell only as its first character."""

    separator: str
    quoted: bool = True
    # Whether spaces follow each separator.
    padded: bool = False

    def without_padding(self, data: bytes) -> bytes:
        """The same records, with no spaces after a separator outside quotes."""
        if not self.padded:
            return data
        quoted_or_padding = rb'("[^"]*")|(%b) +' % self._escaped
        return re.sub(quoted_or_padding, rb"\1\2", data)

    def end_of_records(self, lines: bytes) -> int:
        r"""Where the whole records end. A record after that has a quote which is still open.

        >>> Syntax(",").end_of_records(b'1,5" nail\n2,"open\n')
        10
        """
        last_quote = lines.rfind(b'"')
        if last_quote < 0 or not self.quoted:
            return len(lines)
        last_break = lines.find(b"\n", last_quote)
        stop = len(lines) if last_break < 0 else last_break + 1
        # Scanning every block from its start would take as long as parsing it.
        start = self._last_point_outside_quotes(lines, stop)
        if self._scan(lines, start, stop) == stop:
            return len(lines)
        return self._scan(lines, 0, stop)

    def _last_point_outside_quotes(self, lines: bytes, stop: int) -> int:
        """A lone quote that follows text either closes a cell or is literal, whatever came before."""
        up_to_lone_quote = re.compile(rb'.*[^"\r\n%b]"(?!")' % self._escaped, re.DOTALL)
        found = up_to_lone_quote.match(lines, 0, stop)
        return found.end() if found else 0

    def _scan(self, lines: bytes, start: int, stop: int) -> int:
        """The end of the last whole record, from a point outside quotes."""
        inside_cell = rb"[^\r\n%b]" % self._escaped
        plain_text = rb'[^"\n]++'
        quoted_cell = rb'(?<!%b)"(?>(?:[^"]++|"")*)"' % inside_cell
        literal_quote = rb'(?<=%b)"' % inside_cell
        record = rb"(?>(?:%b|%b|%b)*)(?:\n|\Z)" % (plain_text, quoted_cell, literal_quote)
        records = re.compile(rb"(?>%b)+" % record).match(lines, start, stop)
        return records.end() if records else start

    @property
    def _escaped(self) -> bytes:
        return re.escape(self.separator.encode())
