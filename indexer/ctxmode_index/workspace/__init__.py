"""The files on disk and in git: which there are, which may be read, and hints of change."""
