"""The row schema, its predicates, cells and spellings, once."""
