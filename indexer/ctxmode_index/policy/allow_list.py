"""The paths that the user lets in, though the built-in rules would keep them out."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path

from msgspec import ValidationError, convert

from ctxmode_index.globs import glob_spec
from ctxmode_index.locations import user_settings_file
from ctxmode_index.policy import builtin
from ctxmode_index.text.decoding import decode


class AllowList:
    """`allow` under `[files]` in the user's settings. Settings that are broken allow nothing."""

    def __init__(self, root: Path, settings: bytes | None) -> None:
        self._patterns: list[str] = []
        prefix = f"{root.as_posix()}/"
        with suppress(ValueError, LookupError, TypeError, ValidationError):
            given = tomllib.loads(decode(settings or b"") or "")["files"]["allow"]
            given = convert(given, list[str])
            # One that begins with the folder's own path is for that project alone.
            patterns = [p[len(prefix) - 1 :] if p.startswith(prefix) else p for p in given]
            self._spec, self._patterns = glob_spec(patterns), patterns

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def has(self, path: str) -> bool:
        """A wildcard or a folder never lets a credentials file in: that takes its own name."""
        if not self._patterns or not self._spec.match_file(path):
            return False
        reason = builtin.reason_by_name(path)
        if reason == builtin.CREDENTIALS:
            return not {path, f"/{path}", path.rpartition("/")[2]}.isdisjoint(self._patterns)
        return reason != builtin.VERSION_CONTROL


def settings_file_for(root: Path) -> Path | None:
    """The user's settings, unless the workspace could have supplied them.

    It could with CTXMODE_HOME=.ctxmode, which is handy in CI. The platform's folder is the user's.
    """
    file = user_settings_file()
    is_inside = any(home.is_relative_to(root) for home in (file.parent, file.parent.resolve()))
    return None if is_inside and os.environ.get("CTXMODE_HOME") else file
