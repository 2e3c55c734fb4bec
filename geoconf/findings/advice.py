"""What to do about each kind of finding. It names no value, so it may always be sent on."""

from geoconf.findings.kinds import Kind
from geoconf.model.fields import BLANK

FOR_A_BLANK = "Fill in this column before geocoding, or let the resolver do without it."
FOR_A_KIND = {
    Kind.ABSTENTIONS: "Check whether the gazetteer lacks these places, or the parser cannot read these queries.",
    Kind.MISSES: "Resolve these rows more finely, or give them a radius of their own with --by or --bin.",
    Kind.ABSTENTION_AREA: "Add the missing towns, or these spellings of them, to the gazetteer.",
    Kind.MISS_AREA: "Check whether these rows belong here. If they do, add finer places in this area.",
    Kind.OFF_CENTRE: "Check the point in suggested_centroids, and move the centroid there.",
    Kind.NAMESAKE: "Add the other town if the gazetteer lacks it, and tell the two apart by postcode or region.",
    Kind.FALLBACK: "Do not move this point. Add what the queries ask for, or treat this answer as no match.",
    Kind.STARVED: "Label any skipped rows. If there are none, draw more with geoconf sample, or pass --pool-small.",
    Kind.LOOSELY_KNOWN: "Label more of its rows, drawn at random by geoconf sample.",
}


def advice_on(kind: Kind, value: str | None) -> str:
    """For a finding of this kind about this value of a column."""
    if value == BLANK and kind in (Kind.ABSTENTIONS, Kind.MISSES):
        return FOR_A_BLANK
    return FOR_A_KIND[kind]
