"""The order of findings, in which no kind buries the others."""

from collections import Counter
from dataclasses import replace

from geoconf.findings.finding import Finding
from geoconf.findings.kinds import Kind

# An audit can have one of these for each place or locale.
REPETITIVE = (Kind.FALLBACK, Kind.OFF_CENTRE, Kind.NAMESAKE, Kind.LOOSELY_KNOWN, Kind.STARVED)
LEADERS_OF_A_KIND = 3


def ranked(found: list[Finding]) -> list[Finding]:
    """Numbered, largest first. Past its leaders, each repetitive kind follows all others, in a block."""
    seen: Counter[Kind] = Counter()
    major = []
    minor = []
    for finding in sorted(found, key=_largest_first):
        seen[finding.kind] += 1
        if finding.kind in REPETITIVE and seen[finding.kind] > LEADERS_OF_A_KIND:
            minor.append(finding)
        else:
            major.append(finding)
    minor.sort(key=lambda finding: (seen[finding.kind], finding.kind))
    return [replace(finding, id=number) for number, finding in enumerate(major + minor, 1)]


def _largest_first(finding: Finding) -> tuple[int, str, str]:
    return -finding.n_rows, finding.locale, finding.sentence
