"""`audit` and `apply`: calibrate, put the radii on rows, check them, and give the result."""
