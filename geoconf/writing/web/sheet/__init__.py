"""The design and the charts of the pages that are sent on and printed. They have no script."""
