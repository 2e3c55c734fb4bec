"""The kinds of region that a radius can stand for, each with its score, shapes and area."""
