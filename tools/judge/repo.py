"""Clones that are only read, and scratch work trees over their objects."""

import subprocess
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from tools.judge.syntax import GRAMMARS


class Clone:
    """A repository, bare or not, at one commit."""

    def __init__(self, folder: Path, commit: str = "HEAD") -> None:
        self.folder = folder
        self.tip = self.git("rev-parse", commit).strip()
        self._cat = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.blob = cache(self._read_blob)

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", *args], cwd=self.folder, capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    def has(self, commit: str) -> bool:
        return bool(self._read_blob(f"{commit}^{{commit}}"))

    def paths(self, under: str) -> list[str]:
        return self.git("ls-tree", "-rz", "--name-only", self.tip, under).split("\0")[:-1]

    def read(self, path: str) -> str:
        return self._read_blob(f"{self.tip}:{path}")

    def sources(self, commit: str, suffixes: tuple[str, ...]) -> dict[str, str]:
        """The text of each regular file with one of the suffixes, by path."""
        rows = (row.split("\t", 1) for row in self.git("ls-tree", "-rz", commit).split("\0") if row)
        return {
            path: self.blob(meta.split()[2])
            for meta, path in rows
            if path.endswith(suffixes) and meta.startswith("100")
        }

    def main_suffix(self) -> str:
        suffixes = Counter(Path(path).suffix for path in self.paths("."))
        return max(GRAMMARS, key=suffixes.__getitem__)

    def _read_blob(self, name: str) -> str:
        """Empty if the clone lacks it."""
        assert self._cat.stdin
        assert self._cat.stdout
        self._cat.stdin.write(f"{name}\n".encode())
        self._cat.stdin.flush()
        header = self._cat.stdout.readline().split()
        if header[-1] == b"missing":
            return ""
        data = self._cat.stdout.read(int(header[2]) + 1)[:-1]
        return data.decode(errors="replace").replace("\r\n", "\n")


class Repo(Clone):
    """A work tree over a clone's objects, with no refs to see the future by."""

    def __init__(self, source: Clone, root: Path) -> None:
        self.root = root
        subprocess.run(["git", "init", "-q", root], check=True)
        objects = source.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        (root / ".git/objects/info/alternates").write_bytes(objects.encode())
        super().__init__(root, source.tip)

    def check_out(self, commit: str, edits: dict[str, str]) -> None:
        """Leave the work tree at the commit, with the edits saved but not staged."""
        with suppress(subprocess.CalledProcessError):  # a copy may lack its largest blobs
            self.git("checkout", "-qf", "--detach", commit)
        assert self.git("rev-parse", "HEAD").strip() == commit, f"cannot check out {commit}"
        self.git("clean", "-qfd")
        for path, text in edits.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
