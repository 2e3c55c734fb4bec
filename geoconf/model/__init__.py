"""The types that the packages share: fields, rows, layers, notices, reports and the sampling design."""
