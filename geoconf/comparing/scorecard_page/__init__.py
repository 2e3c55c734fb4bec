"""scorecard.html: one sheet, with no script, no request and no row."""
