"""A second geocoder's pins for the same rows: reading them, joining them by id, and grouping by them.

The radius that follows from the gap between the two pins is a kind of region, in `geoconf.regions`.
"""
