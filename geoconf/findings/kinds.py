"""These names have moved to `geoconf.findings.finding`."""

from geoconf.findings.finding import Kind

__all__ = [
    "Kind",
]
