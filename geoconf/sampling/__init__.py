"""Which rows to label: `sample`, its plan and its sheet."""
