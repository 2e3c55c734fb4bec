"""What a job returns: immutable, and built once."""
