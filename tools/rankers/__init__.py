"""Trains the rankers on real history. docs/quality.md has the steps."""
