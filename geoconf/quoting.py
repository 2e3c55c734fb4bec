"""Messages that quote the input, and so need other words in a file that is sent on."""

from typing import Self


class Quoting(str):
    """A message in full, which also knows how it reads without the ids or cells that it quotes."""

    discreet: str

    def or_discreetly(self, text: str) -> Self:
        """The same message, with `text` as its words for a file that is sent on."""
        self.discreet = text
        return self
