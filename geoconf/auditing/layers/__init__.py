"""Judged rows and their calibration as the tables that users see."""
