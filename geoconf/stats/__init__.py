"""The statistics. Arrays in, arrays out: no tables, no files."""
