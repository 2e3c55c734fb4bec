"""Notices and failures, without the ids, paths, groups and email addresses that they quote."""

import re
from collections.abc import Mapping
from pathlib import Path

from geoconf.quoting import Quoting
from geoconf.reading.read import Provenance
from geoconf.sharing.aliases import Aliases
from geoconf.sharing.personal import EMAIL
from geoconf.sharing.withheld import NOTHING, Told, detail


def scrubbed(message: str, aliases: Aliases, source: Provenance, shows_emails: bool) -> Told:
    """The message as it may be sent on."""
    return scrubbed_of(_stand_ins(source), message, aliases, shows_emails)


def scrubbed_of(
    stand_ins: Mapping[str, str], message: str, aliases: Aliases, shows_emails: bool
) -> Told:
    """The message as it may be sent on, with a stand-in for each of these paths."""
    withheld = NOTHING
    if isinstance(message, Quoting):
        message = message.discreet
        withheld += detail("quoted ids and cells")
    message = aliases.with_groups_renamed(message)
    message = aliases.with_locales_renamed(message)
    pathless = _without_paths(message, stand_ins)
    if pathless != message:
        withheld += detail("input paths")
    if shows_emails or not re.search(EMAIL, pathless):
        return Told(pathless, withheld)
    withheld += detail("email addresses")
    return Told(re.sub(EMAIL, "(withheld)", pathless), withheld)


def _stand_ins(source: Provenance) -> dict[str, str]:
    """What each file that was read is called instead."""
    names = source.input_names
    stand_ins = dict.fromkeys(names, "the input")
    if len(names) > 1:
        stand_ins = {name: Path(name).name for name in names}
    if source.truth_name:
        stand_ins[source.truth_name] = "the truth file"
    if source.gazetteer_name:
        stand_ins[source.gazetteer_name] = "the gazetteer"
    return stand_ins


def _without_paths(message: str, stand_ins: Mapping[str, str]) -> str:
    """Longest first, as one may hold another. A name with no dot or slash is no path, and may be any word."""
    for name in sorted(stand_ins, key=len, reverse=True):
        if re.search(r"[./\\]", name):
            message = message.replace(name, stand_ins[name])
    return message
