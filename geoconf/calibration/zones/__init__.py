"""Which zone a row is in, and how far that can be trusted."""
