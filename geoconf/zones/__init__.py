"""Which zone a row is in, and whether to believe it. docs/zones.md gives the method.

atlas    the polygons, indexed: a pin's zone, its distance from an edge, the zones that a region touches
lists    the text of `possible_zones`
trust    how far from an edge a pin must be, measured on labelled rows, and its stored form
rows     the zone fields of each row
tally    counts over rows, and the check of new labelled rows against the trust
summary  the measured error by distance from an edge, as data and in words
"""
