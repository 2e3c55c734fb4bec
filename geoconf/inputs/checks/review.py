"""What is learnt about one input while its batches go by, and the verdict once they have."""

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.inputs.checks import sanity
from geoconf.inputs.interpret import Interpreter
from geoconf.quoting import Quoting
from geoconf.table.fields import RESOLVED, Reason
from geoconf.table.schema import is_invalid
from geoconf.units import counted


class Review:
    def __init__(self) -> None:
        self._counts: list[pl.DataFrame] = []
        self._pairs: list[pl.DataFrame] = []
        self._examples: list[pl.DataFrame] = []
        self._partners: list[Ints] = []

    def observe(self, rows: pl.DataFrame) -> None:
        reason = pl.col("reason")
        kinds = {
            "invalid": is_invalid,
            "lacking": reason.eq_missing(Reason.NOT_IN_GAZETTEER.value),
            "unmatched": pl.col("partner").is_null() if "partner" in rows.columns else pl.col("row_no") < 0,
        }
        with_id = pl.col("place_id").is_not_null() & reason.ne_missing(Reason.NULL_ID.value)
        self._counts.append(
            rows.select(
                rows=pl.len(),
                placed=pl.col(RESOLVED.lat).count(),
                with_id=with_id.sum(),
                **{kind: test.sum() for kind, test in kinds.items()},
            )
        )
        for kind, test in kinds.items():
            first = rows.select(test.arg_true().head(5)).to_series()
            self._examples.append(
                rows.select("row_no", "id", "place_id", "reason")[first].with_columns(kind=pl.lit(kind))
            )
        self._pairs.append(sanity.evidence(rows))
        if "partner" in rows.columns:
            self._partners.append(rows["partner"].drop_nulls().cast(pl.Int64).to_numpy())

    def absorb(self, other: "Review") -> None:
        for name, gathered in vars(self).items():
            gathered += getattr(other, name)

    @property
    def partners(self) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *self._partners])

    def conclude(self, source: Interpreter) -> list[str]:
        """Notices for the user, or an error if the input as a whole cannot be trusted."""
        name = source.name
        counts = pl.concat(self._counts).cast(pl.Int64).sum().row(0, named=True)
        examples = pl.concat(self._examples)
        invalid, lacking, unmatched = (examples.filter(kind=kind) for kind in ("invalid", "lacking", "unmatched"))
        if not counts["rows"]:
            raise GeoconfError(f"{name} has column names but no rows. Export it again.")
        if source.gazetteer and counts["lacking"] * 2 > counts["with_id"]:
            raise GeoconfError(
                f"{source.gazetteer.name} is the wrong gazetteer for {name}: it lacks the place id of "
                f"{counts['lacking']:,} of {counted(counts['with_id'])} ({listed(lacking['place_id'].head(3))}). "
                "Pass the gazetteer that the resolver used."
            )
        first = f"row {invalid['row_no'][0]:,}: {invalid['reason'][0]}" if len(invalid) else ""
        if not counts["placed"] and counts["invalid"] * 2 > counts["rows"]:
            raise GeoconfError(f"No row of {name} has a point that can be read. In {first}.")
        notices = sanity.review_pairs(pl.concat(self._pairs), name)
        if counts["invalid"]:
            fact = f"{counted(counts['invalid'])} of {name} went to the layer 'invalid'."
            notices.append(Quoting(f"{fact} The first is {first}.").or_discreetly(fact))
        if source.truth:
            ids = unmatched["id"].fill_null("(blank)").to_list()
            notices += source.truth.report(name, self.partners, counts["unmatched"], ids)
        return notices
