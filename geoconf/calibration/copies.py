"""These names have moved to `geoconf.model.observations`."""

from geoconf.model.observations import (
    is_evidence,
    is_scored,
    only_copies,
    split_named,
    true_point_key,
    with_skipped_as_misses,
    with_weights,
)

__all__ = [
    "is_evidence",
    "is_scored",
    "only_copies",
    "split_named",
    "true_point_key",
    "with_skipped_as_misses",
    "with_weights",
]
