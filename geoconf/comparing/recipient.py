"""What the shared files of a comparison may show: scorecard.html, scorecard.md and compare.md."""

from collections.abc import Sequence

import polars as pl

from geoconf.comparing.pairing import Paired
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.reading.read import Answers
from geoconf.sharing import FEWEST, Recipient, locale_aliases


def recipient_of(paired: Paired, runs: Sequence[Answers]) -> Recipient:
    """Return the audience of those files. It sees no cell but the names of geocoders and locales.

    A locale is named if it has at least five distinct true points, or pins of the first run.
    """
    rows = paired.rows.select("locale", *TRUE).hstack(paired.answers[0].select(RESOLVED))
    lat, lon = pl.coalesce(TRUE.lat, RESOLVED.lat), pl.coalesce(TRUE.lon, RESOLVED.lon)
    points = (lat.hash(1) ^ lon.hash(2)).filter(lat.is_not_null())
    locales = rows.group_by("locale").agg(n_points=points.n_unique())
    common = locales.filter(pl.col("n_points") >= FEWEST)["locale"]
    inputs = [str(path) for run in runs for path in run.paths]
    return Recipient(locales=locale_aliases(locales["locale"], common, inputs))
