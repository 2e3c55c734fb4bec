"""The price of finer groups: `sweep`."""
