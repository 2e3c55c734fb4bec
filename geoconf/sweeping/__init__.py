"""`sweep`, which tries ever more bins of one column to show how many the labels can support."""
