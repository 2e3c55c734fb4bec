"""What a finite radius promises, in words."""

from geoconf.options import Method
from geoconf.regions.region import Region
from geoconf.units import level_text

NEVER_CALIBRATED = "none: never calibrated"
STARVED = "none: too few calibration rows"
SKIPPED = "none: too many drawn rows were skipped"
WITHDRAWN = "withdrawn: these rows are unlike the labelled ones"
POOLED = "about the target, for the pool as a whole in the labelled mix only, not for any member"


def promise(method: Method, region: Region, pooled: bool) -> str:
    """Return the text of the guarantee, for a group with its own radius or for a `pooled` one."""
    clauses = [POOLED] if pooled else _own_terms(method)
    if region.guarantee_clause:
        clauses.append(region.guarantee_clause)
    text = ", ".join(clauses)
    if method.adaptive:
        text += "; adaptive, with evenness only measured"
    return text


def _own_terms(method: Method) -> list[str]:
    scope = "group" if method.grouped else "locale"
    clauses = [f"on average over the {scope}"]
    if method.confidence:
        clauses.append(f"with {level_text(method.confidence)} confidence")
    return clauses
