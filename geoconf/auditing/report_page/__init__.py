"""report.html: an audit on one or two sheets, with no script, no address and no point."""
