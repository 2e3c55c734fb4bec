"""What the map of an audit or an apply shows."""
