"""The scorecard's names for `Recipient` and `locale_aliases`."""

from collections.abc import Iterable

import polars as pl

from geoconf.sharing.audience import Recipient, locale_aliases

Aliases = Recipient


def aliases_of(
    known: pl.DataFrame, _grouping: object, _naming: object, inputs: Iterable[str]
) -> Recipient:
    """Return a recipient who is shown the `known` locales, except those that are paths of inputs."""
    return Recipient(locales=locale_aliases(known["locale"], known["locale"], inputs))
