"""Parquet and GeoParquet: one file, or a folder of parts."""
