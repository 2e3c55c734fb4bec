"""Whether the labelled rows resemble the rows that get their radius. If they do not, it guarantees nothing."""
