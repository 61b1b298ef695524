"""Keeps one workspace folder's index equal to its files."""
