"""Checks for mistakes in an input that would give a confident but wrong radius."""
