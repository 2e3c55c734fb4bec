"""A shift that several geocoders share, which points at the true points and not at any of them."""

import numpy as np
import polars as pl

from geoconf.comparing.pairing import Paired
from geoconf.comparing.standings import Standing, locales_of
from geoconf.comparing.suspect_labels import services_of
from geoconf.comparing.wording import in_words
from geoconf.findings.shifts import FALSE_ALARM, Shift, shift_of
from geoconf.model.fields import ALL, RESOLVED, TRUE
from geoconf.model.notice import Locale, Message, Notice, Words
from geoconf.stats.vectors import lengths

# Two shifts are the same if they differ by under this share of their length.
ALIKE = 0.25
MOST_LOCALES = 3


def shared_shifts(paired: Paired, standings: dict[str, Standing]) -> list[Message]:
    """Return a note for each of the largest locales in which different services have the same shift."""
    locales = {name: each.rows for name, each in locales_of(standings).items()}
    alpha = FALSE_ALARM / len(locales)
    services = np.array(services_of(paired))
    truth = paired.rows.select(*TRUE, "weight")
    runs = [truth.hstack(own.select(*RESOLVED, "error_m")) for own in paired.answers]
    notes: list[Message] = []
    for locale, rows in sorted(locales.items(), key=lambda each: -len(truth[each[1]])):
        shifts = _shifts([run[rows] for run in runs], alpha)
        groups = [(shift, _sharing(shift, shifts)) for shift in shifts.values()]
        groups = [(shift, group) for shift, group in groups if len(set(services[group])) > 1]
        if groups:
            shift, group = max(groups, key=lambda each: len(each[1]))
            notes.append(_note(locale, shift, [paired.names[at] for at in group]))
        if len(notes) == MOST_LOCALES:
            break
    return notes


def _shifts(runs: list[pl.DataFrame], alpha: float) -> dict[int, Shift]:
    """The shift of each run that has one, by the run's position."""
    found = (shift_of(run.drop_nulls("error_m"), alpha) for run in runs)
    return {at: shift for at, shift in enumerate(found) if shift}


def _sharing(shift: Shift, shifts: dict[int, Shift]) -> list[int]:
    limit = ALIKE * lengths(shift.vector)
    return [at for at, other in shifts.items() if lengths(other.vector - shift.vector) < limit]


def _note(locale: str, shift: Shift, names: list[str]) -> Notice:
    where = Words("") if locale == ALL else Notice("in", " in {locale}", locale=Locale(locale))
    return Notice(
        "shared_shift",
        "Suspect the true points{where}: the pins of {names} all lie about {shift} of them. "
        "Check their datum before you trust the ranks.",
        where=where,
        names=Words(in_words(names)),
        shift=Words(shift.text),
    )
