"""The user's own table, given back with a status and radii on each row."""
