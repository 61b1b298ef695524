"""Parses a text into its outline: symbols, imports and chunks. `parse.py` is the way in."""
