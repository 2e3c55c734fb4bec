"""Layers of polygons: boundaries and zones."""
