"""map.html: one file that needs no network."""
