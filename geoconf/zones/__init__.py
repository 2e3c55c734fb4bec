"""Which zone a row is in, and whether to believe it. docs/methods.md gives the method.

atlas           finds a pin's zone, its distance from an edge, and the zones that its region touches
trust           measures on labelled rows how far from an edge a pin must be to be trusted
row_status      adds the zone fields to each row
possible_zones  writes and reads the text of that field
tally           counts rows by zone, and tests the trust on new labelled rows
summary         reports the share of wrong zones by distance from an edge
layer           makes the layer `zones`
consistency     checks exported zone fields, for `verify`
"""
