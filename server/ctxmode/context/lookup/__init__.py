"""Exact answers: a definition, its references and implementations, an outline, or a map."""
