"""Ranks files and chunks for a question. `ranking` has the steps in their order."""
