"""calibration.json: plain, versioned data. Every released version must keep loading."""

import json
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from geoconf.calibration.fitted import ERROR_TYPES, FORMAT_VERSION, GROUP_KEY, GROUP_TYPES, UNCERTAINTY_TYPES, Fitted
from geoconf.calibration.grouping import Bins, Grouping
from geoconf.calibration.likeness.profile import Profile
from geoconf.calibration.scale import ScaleModel
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.regions.kinds import region_for
from geoconf.table.fields import POOL
from geoconf.version import __version__

FILE_NAME = "calibration.json"
FORMAT = "geoconf-calibration"
READABLE_VERSIONS = range(1, FORMAT_VERSION + 1)

AnyFitted = TypeVar("AnyFitted", bound=Fitted)


def to_json(fitted: Fitted) -> str:
    method = fitted.method
    guarantee = f"Coverage holds for placed rows like the calibration rows, {fitted.guarantee_text()}."
    if fitted.withdrawn:
        guarantee += f" It is withdrawn for {', '.join(fitted.withdrawn)}."
    if fitted.has_pool:
        guarantee += f" For '{POOL}' it is {fitted.guarantee_text(pooled=True)}."
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fitted_in_version": fitted.stored_version,
        "geoconf_version": __version__,
        "model_version": fitted.model_version,
        "guarantee": guarantee,
        "options": {
            "coverage": [_exact(level) for level in method.levels],
            "seed": method.seed,
            "calibration_fraction": _exact_fraction(method.calibration_fraction),
            "earth": method.earth,
            "by": method.by,
            "bin": [str(binning) for binning in method.bins],
            "pool_small": method.pool_small,
            "confidence": method.confidence and _exact(method.confidence),
            "adaptive": method.adaptive,
            "candidates": method.candidates,
        },
        "groups": fitted.groups.with_columns(guarantee=fitted.guarantee()).to_dicts(),
        "locale_errors": fitted.locale_errors.to_dicts(),
        "withdrawn": fitted.withdrawn,
        "labelled_rows": fitted.profile.to_document(),
        "grouping": asdict(fitted.grouping),
        "scale": fitted.scale and asdict(fitted.scale),
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _exact(share: Fraction) -> float | str:
    return float(share) if Fraction(str(float(share))) == share else str(share)


def _exact_fraction(fraction: Fraction | None) -> float | str | None:
    if fraction == 1:
        return "100%"
    return None if fraction is None else _exact(fraction)


def load(kind: type[AnyFitted], path: Path) -> AnyFitted:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise GeoconfError(f"{path} cannot be opened: {error.strerror}. Give an audit's {FILE_NAME}.") from error
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise GeoconfError(f"{path} is not a whole geoconf calibration. Give the {FILE_NAME} that an audit wrote.")
    if document.get("format_version") not in READABLE_VERSIONS:
        raise GeoconfError(
            f"{path} has format version {document.get('format_version')}, and this geoconf reads versions "
            f"1 to {FORMAT_VERSION}. Upgrade geoconf."
        )
    try:
        if document["format_version"] == 1:
            document = _from_version_1(document)
        return _from_document(kind, document)
    except (KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise GeoconfError(f"{path} is damaged ({error!r:.200}). Restore it, or audit again.") from error


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 always states its calibration fraction, and knows no intervals, error figures or counts of labels."""
    groups = [group | dict.fromkeys(UNCERTAINTY_TYPES) for group in document["groups"]]
    unknown = {"locale_errors": [], "withdrawn": {}, "labelled_rows": Profile().to_document()}
    return document | unknown | {"fitted_in_version": 1, "groups": groups}


def _table(records: list[dict[str, Any]], types: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame({name: [record[name] for record in records] for name in types}, types)


def _from_document(kind: type[AnyFitted], document: dict[str, Any]) -> AnyFitted:
    method = Method.parse(**document["options"])
    groups = _table(document["groups"], GROUP_TYPES | UNCERTAINTY_TYPES)
    sound = pl.all_horizontal(
        pl.col(list(GROUP_TYPES)).is_not_null(),
        pl.col("thresholds").list.len() == len(method.levels),
        pl.col("thresholds").list.eval(pl.element().is_finite() & (pl.element() >= 0)).list.all(),
        pl.struct(GROUP_KEY).is_unique(),
    )
    if not len(groups) or not groups.select(sound.all()).item():
        raise ValueError("a group is repeated, incomplete, or has a radius that is not a distance")
    saved = document["grouping"]
    bins = {
        column: {locale: Bins(**each) for locale, each in by_locale.items()}
        for column, by_locale in saved["bins"].items()
    }
    scale = ScaleModel(**document["scale"]) if method.adaptive else None
    grouping = Grouping(saved["values"], bins, saved["pooled"])
    locale_errors = _table(document["locale_errors"], {"locale": pl.String, **ERROR_TYPES})
    profile = Profile.from_document(document["labelled_rows"])
    withdrawn = {locale: str(cause) for locale, cause in document["withdrawn"].items()}
    version = int(document["fitted_in_version"])
    return kind(
        method,
        region_for(method),
        document["model_version"],
        groups,
        grouping,
        scale,
        locale_errors,
        version,
        profile,
        withdrawn,
    )
