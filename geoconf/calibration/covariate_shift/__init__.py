"""Whether the labelled rows can stand for the rows that get their radius."""
