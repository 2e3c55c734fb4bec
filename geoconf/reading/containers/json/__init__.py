"""Read JSON, JSON Lines and GeoJSON, including the raw replies of geocoders."""
