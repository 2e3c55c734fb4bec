"""The largest inputs and options that geoconf accepts. The docs state the same figures."""

CELL_BYTES = 10 * 2**20
COLUMNS = 1_900  # SQLite, and so a GeoPackage, holds 2,000
JSON_DEPTH = 64
SHEET_CELLS = 50_000_000
UNPACKED_BYTES_ALWAYS_ALLOWED = 256 * 2**20
UNPACKED_RATIO = 200
LEVELS = 20
BINS = 10_000
SWEEP_BINS = 1_000
MAP_ROWS = 1_000_000
