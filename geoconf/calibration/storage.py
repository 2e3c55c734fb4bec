"""Writing and reading calibration.json. The files of every released version must keep loading."""

import json
import zlib
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.calibration import tree_text
from geoconf.calibration.covariate_shift.profile import Profile
from geoconf.calibration.fitted import (
    ERROR_TYPES,
    FORMAT_VERSION,
    GROUP_TYPES,
    SAMPLE_TYPES,
    UNCERTAINTY_TYPES,
    Fitted,
    sample_numbers,
)
from geoconf.calibration.grouping import Bins, Grouping
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.scale import ScaleModel
from geoconf.errors import GeoconfError
from geoconf.model.fields import GROUP_KEY, POOL
from geoconf.options import Method
from geoconf.regions.kinds import region_for
from geoconf.version import __version__
from geoconf.zones.trust import Trust

FILE_NAME = "calibration.json"
FORMAT = "geoconf-calibration"
READABLE_VERSIONS = range(1, FORMAT_VERSION + 1)


def to_json(fitted: Fitted) -> str:
    """The text of calibration.json, in the newest format."""
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fitted_in_version": fitted.stored_version,
        "geoconf_version": __version__,
        "model_version": fitted.model_version,
        "guarantee": _guarantee(fitted),
        "options": _options(fitted.method),
        "groups": fitted.groups.with_columns(guarantee=fitted.guarantee()).to_dicts(),
        "locale_errors": fitted.locale_errors.to_dicts(),
        "withdrawn": fitted.withdrawn,
        "labelled_rows": fitted.profile.to_document(),
        # The format has this key whatever the region.
        "cuts": None,
        **fitted.region.to_document(),
        "overlays": fitted.overlays.to_document(),
        "zone_classes": fitted.zone_trust.to_document() if fitted.zone_trust else None,
        "grouping": {name: asdict(fitted.grouping)[name] for name in ("values", "bins", "pooled")},
        "scale": asdict(fitted.scale) if fitted.scale else None,
        "scale_crc32": _checksum(fitted.scale.lightgbm) if fitted.scale else None,
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _guarantee(fitted: Fitted) -> str:
    text = f"Coverage holds for placed rows like the calibration rows, {fitted.guarantee_text()}."
    if fitted.withdrawn:
        text += f" It is withdrawn for {', '.join(fitted.withdrawn)}."
    if fitted.has_pool:
        text += f" For '{POOL}' it is {fitted.guarantee_text(pooled=True)}."
    return text


def _options(method: Method) -> dict[str, Any]:
    """The keywords from which `Method.parse` makes this method again."""
    options: dict[str, Any] = {
        "coverage": [_exact(level) for level in method.levels],
        "seed": method.seed,
        "calibration_fraction": _exact(method.calibration_fraction),
        "earth": method.earth,
        "by": method.by,
        "bin": [str(binning) for binning in method.bins],
        "flat": method.flat,
        "pool_small": method.pool_small,
        "confidence": _exact(method.confidence),
        "adaptive": method.adaptive,
        "candidates": method.candidates,
    }
    if method.second_opinion:
        # Among the options, since a release that does not know one refuses the file.
        options["second_opinion"] = True
    return options


def _exact(share: Fraction | None) -> float | str | None:
    """Return a share as a number if its decimals are exact, and otherwise as text such as 2/3."""
    if share is None:
        return None
    if share == 1:
        # A bare 1 could mean 1%.
        return "100%"
    decimal = float(share)
    if Fraction(str(decimal)) == share:
        return decimal
    return str(share)


def load(path: Path) -> Fitted:
    """Read a calibration.json of any released format."""
    document = _document_at(path)
    try:
        if document["format_version"] == 1:
            document = _from_version_1(document)
        if document["format_version"] <= 2:
            document = _from_version_2(document)
        return _from_document(document)
    except (KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise GeoconfError(
            f"{path} is damaged ({error!r:.200}). Restore it, or audit again."
        ) from error


def _document_at(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise GeoconfError(
            f"{path} cannot be opened: {error.strerror}. Give an audit's {FILE_NAME}."
        ) from error
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise GeoconfError(
            f"{path} is not a whole geoconf calibration. Give the {FILE_NAME} that an audit wrote."
        )
    version = document.get("format_version")
    if version not in READABLE_VERSIONS:
        raise GeoconfError(
            f"{path} has format version {version}, and this geoconf reads versions "
            f"1 to {FORMAT_VERSION}. Upgrade geoconf."
        )
    return document


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a document of version 1, which has no intervals, error figures or profile of its rows."""
    unknown = dict.fromkeys(UNCERTAINTY_TYPES)
    return document | {
        "fitted_in_version": 1,
        "groups": [group | unknown for group in document["groups"]],
        "locale_errors": [],
        "withdrawn": {},
        "labelled_rows": Profile().to_document(),
    }


def _from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a document of version 2, whose calibration rows were distinct and of equal weight."""
    counts = _table(document["groups"], GROUP_TYPES)
    samples = pl.Series(sample_numbers(counts, Method.parse(**document["options"])))
    sizes = counts.select(pl.sum("n_calibration").over(samples)).to_series()
    groups = [
        group | {"n_effective": size, "n_skipped": 0, "highest_level": None}
        for group, size in zip(document["groups"], sizes, strict=True)
    ]
    return document | {"groups": groups}


def _from_document(document: dict[str, Any]) -> Fitted:
    method = Method.parse(**document["options"])
    overlays = Overlays.from_document(document.get("overlays"))
    causes = document["withdrawn"]
    return Fitted(
        method=method,
        region=region_for(method, "boundaries" in overlays.marks).restored(document),
        model_version=document["model_version"],
        groups=_groups(document["groups"], len(method.levels)),
        grouping=_grouping(document["grouping"], method),
        scale=_scale(document) if method.adaptive else None,
        locale_errors=_table(document["locale_errors"], {"locale": pl.String, **ERROR_TYPES}),
        stored_version=int(document["fitted_in_version"]),
        zone_trust=_zone_trust(document, overlays),
        profile=Profile.from_document(document["labelled_rows"]),
        withdrawn={locale: str(cause) for locale, cause in causes.items()},
        overlays=overlays,
    )


def _zone_trust(document: dict[str, Any], overlays: Overlays) -> Trust | None:
    if "zones" not in overlays.marks:
        return None
    return Trust.from_document(document["zone_classes"], float(overlays.zone_error))


def _scale(document: dict[str, Any]) -> ScaleModel:
    model = ScaleModel(**document["scale"])
    # The locale is the last feature.
    tree_text.check(model.lightgbm, len(model.features) + 1)
    # Format 1 has no checksum.
    if document.get("scale_crc32") not in (None, _checksum(model.lightgbm)):
        raise ValueError("the adaptive model does not match its checksum")
    return model


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _groups(records: list[dict[str, Any]], n_levels: int) -> pl.DataFrame:
    groups = _table(records, GROUP_TYPES | UNCERTAINTY_TYPES | SAMPLE_TYPES)
    thresholds = pl.col("thresholds").list
    is_distance = pl.element().is_finite() & pl.element().ge(0)
    is_sound = pl.all_horizontal(
        pl.col(*GROUP_TYPES, "n_effective", "n_skipped").is_not_null(),
        thresholds.len() == n_levels,
        thresholds.eval(is_distance).list.all(),
        pl.struct(GROUP_KEY).is_unique(),
    )
    if groups.is_empty() or not groups.select(is_sound.all()).item():
        raise ValueError("a group is repeated, incomplete, or has a radius that is not a distance")
    return groups


def _grouping(saved: dict[str, Any], method: Method) -> Grouping:
    bins = {}
    for column, by_locale in saved["bins"].items():
        bins[column] = {locale: Bins(**each) for locale, each in by_locale.items()}
    return Grouping(saved["values"], bins, saved["pooled"], method.second_opinion)


def _table(records: list[dict[str, Any]], types: dict[str, Any]) -> pl.DataFrame:
    columns = {}
    for name in types:
        columns[name] = [record[name] for record in records]
    return pl.DataFrame(columns, types)
