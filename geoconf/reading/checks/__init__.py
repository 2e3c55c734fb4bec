"""What would give a confident, wrong radius."""
