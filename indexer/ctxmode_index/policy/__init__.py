"""The one answer to "may this be read?", for any version of any path, and redaction."""
