"""Layers that were made in pieces, in an order in which they can be compared."""


def in_order(layer):
    keys = [name for name in ("row_no", "center_id", "coverage") if name in layer]
    return layer.sort_values(keys, ignore_index=True)
