"""Reading the second geocoder's output, and joining its pins to the main input by id."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model import headings
from geoconf.model.fields import RESOLVED, SECOND
from geoconf.model.notice import Count, File, Notice, Words
from geoconf.model.observations import is_placed
from geoconf.reading.read import Provenance, Review, Rows, id_digests, looks_swapped, read
from geoconf.second_opinion.method import FLAG
from geoconf.units import counted


def read_second(given: Any, main: Rows) -> Rows:
    """Read the second input in its own dialect. It takes the main input's id column, if it has that too."""
    if isinstance(given, Rows):
        return given
    second = read(given)
    files = {path.resolve() for path in main.source.paths}
    if any(path.resolve() in files for path in second.source.paths):
        raise GeoconfError(
            f"{FLAG} {second.columns.source} is already read as this run's input or truth. "
            "Give another geocoder's output."
        )
    shared = headings.first_named(second.columns.types, main.columns.roles.get("id", []))
    if shared is None or shared in second.columns.roles.get("id", []):
        return second
    return read(given, columns={"id": shared})


class Join:
    """One run's join. It holds the second input's ids and pins, and counts what `joined` has matched."""

    def __init__(self, given: Any, main: Rows) -> None:
        second = read_second(given, main)
        for rows in (main, second):
            if "id" not in rows.columns.roles:
                raise GeoconfError(
                    f"{FLAG} joins by id, and {rows.columns.source} has no id column. Give both "
                    "inputs a column called id, or one of another name with --column id=NAME."
                )
        self._main = main.source
        self._second = second.source
        self._pins = _pins_by_id(second)
        self._is_matched = np.zeros(len(self._pins), bool)
        self._n_lacking = 0
        self._n_unanswered = 0
        self._n_paired = 0
        self._n_swapped = 0

    @property
    def source(self) -> Provenance:
        """The main input's provenance, with the second's files among those never to write over."""
        return replace(self._main, paths=(*self._main.paths, *self._second.paths))

    def joined(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add `second_lat` and `second_lon`, which are null where the second abstains or lacks the id."""
        digests = id_digests(rows["id"])
        known = self._pins["digest"]
        # A binary search, since a hash join would index all the pins again for each batch.
        nearest = known.search_sorted(digests.fill_null(0)).clip(upper_bound=len(known) - 1)
        is_found = known.gather(nearest).eq_missing(digests)
        self._is_matched[nearest.filter(is_found).to_numpy()] = True
        pins = self._pins[nearest].select(pl.when(is_found).then(pl.col(SECOND)))
        rows = rows.with_columns(pins)
        placed = rows.select(is_placed).to_series()
        self._n_lacking += int((placed & ~is_found).sum())
        self._n_unanswered += int((placed & is_found & pins[SECOND.lat].is_null()).sum())
        is_swapped = rows.select(looks_swapped(RESOLVED, SECOND)).to_series().filter(placed)
        self._n_paired += is_swapped.count()
        self._n_swapped += int(is_swapped.sum())
        return rows

    def conclude(self) -> list[Notice]:
        """Return notices of what did not match, once every row is joined. Refuse a join that cannot be right."""
        if not self._is_matched.any():
            raise GeoconfError(
                f"{FLAG}: no id in {self._second.columns.source} (column {_id_name(self._second)}) is "
                f"in {self._main.columns.source} (column {_id_name(self._main)}). Give the second "
                "geocoder's output for the same rows, with the same ids."
            )
        if self._n_swapped * 2 > self._n_paired:
            raise GeoconfError(
                f"{FLAG}: latitude and longitude look swapped in {self._second.columns.source} or in "
                f"{self._main.columns.source}. In {counted(self._n_swapped)} their pins lie far apart, "
                "and close together once swapped. Swap the two headings in the file that is wrong."
            )
        second = File(self._second.columns.source, "the second input")
        notices = []
        causes = {"no row with their id": self._n_lacking, "no pin for them": self._n_unanswered}
        for cause, n_rows in causes.items():
            if n_rows:
                notice = Notice(
                    "second_opinion_lacking",
                    "There is no second opinion for {rows}, as {second} has {cause}. Such rows are "
                    "a group of their own, which needs its own labels.",
                    rows=Count(n_rows, "placed row"),
                    second=second,
                    cause=Words(cause),
                )
                notices.append(notice)
        if n_spare := int((~self._is_matched).sum()):
            notice = Notice(
                "second_opinion_unmatched",
                "The input lacks {ids} of {second}. Those answers were not used.",
                ids=Count(n_spare, "id"),
                second=second,
            )
            notices.append(notice)
        return notices


def _pins_by_id(second: Rows) -> pl.DataFrame:
    """Return the `digest` of each distinct id in order, with its pin if it has one."""
    pin = [
        pl.when(is_placed).then(own).alias(name) for own, name in zip(RESOLVED, SECOND, strict=True)
    ]
    review, parts = Review(), []
    for batch in second.batches():
        review += batch.review
        parts.append(batch.rows.select("row_no", *pin, digest=id_digests(batch.rows["id"])))
    # This refuses the same mistakes as in a main input.
    second.notices_from(review)
    pins = pl.concat(parts).drop_nulls("digest").sort("digest", *SECOND, nulls_last=True)
    name = second.columns.source
    if not pins[SECOND.lat].count():
        raise GeoconfError(
            f"{FLAG}: no row of {name} has both an id and a pin. See how it is read with `geoconf inspect`."
        )
    is_repeat = pl.col("digest").eq_missing(pl.col("digest").shift())
    has_moved = pl.any_horizontal(pl.col(SECOND) != pl.col(SECOND).shift())
    rivals = pins.with_columns(other=pl.col("row_no").shift()).filter(is_repeat, has_moved)
    if len(rivals):
        first, last = sorted(rivals.select("row_no", "other").row(0))
        raise GeoconfError(
            f"{FLAG}: rows {first:,} and {last:,} of {name} have the same id but different pins. "
            "Keep one answer for each id."
        )
    return pins.filter(~is_repeat).drop("row_no").rechunk()


def _id_name(source: Provenance) -> str:
    return source.columns.roles["id"][0]
