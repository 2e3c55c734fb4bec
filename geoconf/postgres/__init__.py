"""Writing a run to PostgreSQL with PostGIS."""
