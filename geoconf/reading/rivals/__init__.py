"""Inputs that hold several geocoders' answers to the same queries."""
