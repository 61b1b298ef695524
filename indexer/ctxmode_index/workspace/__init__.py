"""The files on disk and in git: which may be read, and what changed in them when."""
