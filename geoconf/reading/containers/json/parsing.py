"""JSON text as Python values, or a refusal that says where it is broken."""

import json
import re
from typing import Any

from geoconf import limits
from geoconf.errors import GeoconfError

RECORD_SEPARATOR = "\x1e"
NEXT_VALUE = re.compile(r"\S")
# What a server sends in place of JSON: a page, to its end or the next reply, or a line of complaint.
HTML_PAGE = re.compile(
    r'<.*?(</html>|(?=^(\{\s*"|\[))|\Z)', re.IGNORECASE | re.DOTALL | re.MULTILINE
)
COMPLAINT = re.compile(
    r"(?![#/])[^\n{\[]*(too many|limit|error|gateway|unavailable|forbidden|unauthori|time.?out)[^\n{]*",
    re.IGNORECASE,
)


def parse_values(text: str, name: str) -> list[Any]:
    """The one document, or those that follow each other."""
    text = text.replace(RECORD_SEPARATOR, "")
    decode = json.JSONDecoder().raw_decode
    values = []
    try:
        coming = NEXT_VALUE.search(text)
        while coming:
            value, end = _error_page(text, coming) or decode(text, coming.start())
            values.append(value)
            coming = NEXT_VALUE.search(text, end)
    except RecursionError:
        raise too_deep(name) from None
    except json.JSONDecodeError as error:
        raise _not_json(error, name) from error
    except ValueError as error:
        raise GeoconfError(f"{name} holds a number with thousands of digits. Remove it.") from error
    return values


def _error_page(text: str, coming: re.Match[str]) -> tuple[str, int] | None:
    """The text of a reply that is not JSON, and where it ends."""
    if coming[0] in '{["':
        return None
    page = HTML_PAGE.match(text, coming.start()) or COMPLAINT.match(text, coming.start())
    return (page[0], page.end()) if page else None


def too_deep(name: str) -> GeoconfError:
    """The refusal of JSON that is nested past the limit."""
    return GeoconfError(
        f"{name} nests JSON more than {limits.JSON_DEPTH} deep, the limit. Flatten it."
    )


def _not_json(error: json.JSONDecodeError, name: str) -> GeoconfError:
    unread = error.doc[error.pos :].strip()
    is_on_last_line = "\n" not in unread
    is_closed = error.doc.rstrip().endswith(("]", "}"))
    if is_on_last_line and not is_closed:
        return GeoconfError(
            f"{name} is truncated: its JSON stops short on line {error.lineno:,}. Copy or export it again."
        )
    if not unread:
        return GeoconfError(
            f"{name} is truncated: its last bracket is missing. Copy or export it again."
        )
    return GeoconfError(
        f"{name}, line {error.lineno:,}, column {error.colno:,}: not valid JSON ({error.msg}). "
        "Look there for a comment, a code fence, a trailing comma or a line that was cut short."
    )
