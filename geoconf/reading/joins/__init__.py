"""Join an input to its truth files and its gazetteer."""
