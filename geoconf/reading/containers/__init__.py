"""Bytes to a table of named columns, with no meaning attached yet."""
