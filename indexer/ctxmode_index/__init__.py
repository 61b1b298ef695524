"""Turns files into a searchable snapshot. Knows nothing of LSP, budgets or conversations."""
