"""Checks of geoconf's own work: `verify` for exported files, and `self-test` for the statistics."""
