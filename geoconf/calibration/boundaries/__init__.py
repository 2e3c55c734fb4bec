"""Regions cut to boundaries: choosing how hard to cut, and measuring what that saves."""
