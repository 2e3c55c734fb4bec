"""The shapes that a radius can stand for: circles, unions of circles, and circles cut to boundaries.

`region.Region` is the interface that they share, and `kinds.KINDS` lists them.
"""
