"""Cells that people lay out by hand, in text files and sheets alike."""
