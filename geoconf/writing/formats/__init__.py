"""A module for each file format of a layer."""
