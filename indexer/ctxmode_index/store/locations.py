"""Where things are stored. Nothing goes in the workspace."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import platformdirs

UNUSED_SECONDS = 30 * 24 * 3600
SHOWN_PREFIX = "shown-"  # of the folders with contexts that an editor was asked to open


@dataclass(frozen=True)
class Locations:
    cache: Path  # disposable, and particular to one recipe
    data: Path  # what cannot be made again

    @classmethod
    def from_environment(cls) -> "Locations":
        if home := os.environ.get("CTXMODE_HOME"):
            cache, data = Path(home).absolute() / "cache", Path(home).absolute() / "data"
        else:
            folders = platformdirs.PlatformDirs("ctxmode", appauthor=False)
            cache, data = folders.user_cache_path, folders.user_data_path
        return cls(cache / f"index-{index_version()}", data)

    def workspace(self, root: Path) -> Path:
        """The folder for one workspace folder's segments and manifest."""
        return self.cache / f"workspace-{sha256(os.fsencode(root)).hexdigest()[:16]}"

    def prefixes_in(self, root: Path) -> tuple[str, ...]:
        """A workspace may hold these folders, as in CI, and they are no part of its code."""
        folders = (folder.resolve() for folder in (self.cache.parent, self.data))
        return tuple(f"{f.relative_to(root).as_posix()}/" for f in folders if root in f.parents)

    def workspaces(self) -> list[Path]:
        return list(self.cache.glob("workspace-*"))

    def other_releases(self) -> list[Path]:
        """The caches that were made to other recipes."""
        return [f for f in self.cache.parent.glob(f"index-{'[0-9a-f]' * 12}") if f != self.cache]

    def remove_unused(self, seconds: float = UNUSED_SECONDS) -> None:
        """Drop the indexes of workspaces and of releases that nobody has opened for so long."""
        cutoff = time.time() - seconds
        with suppress(OSError):
            os.utime(self.cache)
            left_behind = self.cache.glob(f"{SHOWN_PREFIX}*")
            for folder in [*self.other_releases(), *self.workspaces(), *left_behind]:
                if folder.stat().st_mtime < cutoff:
                    shutil.rmtree(folder, ignore_errors=True)


@cache
def index_version() -> str:
    """A digest of this package's code and data, so that no version number can be forgotten."""
    package = Path(__file__).parent.parent
    digest = sha256()
    for name in sorted(file.as_posix() for file in package.glob("**/*.*")):
        if name.endswith((".py", ".scm", ".npy")):
            digest.update(Path(name).read_bytes())
    return digest.hexdigest()[:12]


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
