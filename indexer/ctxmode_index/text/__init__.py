"""Turns what is on disk into plain text: encodings, line ends and notebooks."""
