"""Bytes to text, for every file that people write."""

import chardet


def decode(content: bytes) -> str | None:
    """None for binary content."""
    encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    return content.decode(encoding, errors="replace") if encoding else None
