"""Gazetteers, truth files and ranked candidates, joined to rows."""
