"""The URIs that editors send, as paths."""

import os
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import unquote, urlsplit

LONGEST_URI = 100_000  # characters

P = TypeVar("P", bound=PurePath)


def path_of(uri: str, scheme: str = "file") -> Path | None:
    """None unless it has that scheme, and names an absolute path on this machine."""
    return path_in(uri, scheme, Path, is_windows=os.name == "nt")


def path_in(uri: str, scheme: str, kind: type[P], *, is_windows: bool) -> P | None:
    try:
        # Some clients leave these two as they are in a file's name.
        parts = urlsplit(uri.replace("?", "%3F").replace("#", "%23"))
        path, host = (
            unquote(part, errors="surrogateescape") for part in (parts.path, parts.netloc)
        )
        os.fsencode(path)
    except ValueError:
        return None
    if parts.scheme != scheme or "\0" in path or len(uri) > LONGEST_URI:
        return None
    if is_windows and host[1:2] == ":":  # file://C:/project
        path = host + path
    elif host.lower() not in ("", "localhost"):
        path = f"//{host}{path}" if is_windows else ""
    elif is_windows and path[2:3] == ":":
        path = path[1:]
    return kind(path) if kind(path).is_absolute() else None
