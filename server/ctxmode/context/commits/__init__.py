"""Commits as answers: what changed lately, and why or by whom some code was changed."""
