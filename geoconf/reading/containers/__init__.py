"""Read a file or a DataFrame as a `Table` of named columns. Start at `opening.open_table`.

There is one reader for each file format. None of them decides what a column means.
"""
