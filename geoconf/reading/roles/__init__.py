"""Which column is what, with geocoders as data."""
