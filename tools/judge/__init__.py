"""Replays real commits against a context server, and scores what it shows."""
