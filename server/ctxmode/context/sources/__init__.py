"""The sources of candidates. Each has a function `candidates`, or serves one that does."""
