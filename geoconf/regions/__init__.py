"""The shapes that a radius can stand for: circles that are plain, widened, joined or cut to boundaries.

`region.Region` is the interface that they share, and `kinds.KINDS` lists them.
"""
