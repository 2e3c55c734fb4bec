"""Users' text, made safe to print."""

import re

# Control characters, and those that turn the direction of the text around them.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""Replace control characters by spaces, so that text cannot move a terminal's cursor or change
    its colours.

    >>> printable("red\x1b[31m\nand\u202eback")
    'red [31m and back'
    """
    return _CONTROLS.sub(" ", text)
