"""A language server that decides what an AI coding assistant gets to see."""

__version__ = "0.1.0"
