"""Immutable segments, and the word and vector searches over them."""
