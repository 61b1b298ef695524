"""A scratch work tree over another repository's objects, with no refs to see the future by."""

import subprocess
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from tools.judge.syntax import GRAMMARS


class Repo:
    def __init__(self, source: Path, root: Path) -> None:
        git_dir = source / ".git" if (source / ".git").is_dir() else source
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "-q")
        (root / ".git/objects/info/alternates").write_text(f"{git_dir.resolve()}/objects\n")
        self.tip = self.git(f"--git-dir={git_dir.resolve()}", "rev-parse", "HEAD").strip()
        self._cat = subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.blob = cache(self._read_blob)

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    def _read_blob(self, name: str) -> str:
        assert self._cat.stdin
        assert self._cat.stdout
        self._cat.stdin.write(f"{name}\n".encode())
        self._cat.stdin.flush()
        header = self._cat.stdout.readline().split()
        if header[-1] == b"missing":
            return ""
        data = self._cat.stdout.read(int(header[2]) + 1)[:-1]
        return data.decode(errors="replace").replace("\r\n", "\n")

    def sources(self, commit: str, suffixes: tuple[str, ...]) -> dict[str, str]:
        """The text of each regular file with one of the suffixes, by path."""
        rows = (row.split("\t", 1) for row in self.git("ls-tree", "-rz", commit).split("\0") if row)
        return {
            path: self.blob(meta.split()[2])
            for meta, path in rows
            if path.endswith(suffixes) and meta.startswith("100")
        }

    def main_suffix(self) -> str:
        suffixes = Counter(Path(path).suffix for path in self.sources(self.tip, tuple(GRAMMARS)))
        return suffixes.most_common(1)[0][0]

    def check_out(self, commit: str, edits: dict[str, str]) -> None:
        """Leave the work tree at the commit, with the edits saved but not staged."""
        with suppress(subprocess.CalledProcessError):  # a copy may lack its largest blobs
            self.git("checkout", "-qf", "--detach", commit)
        assert self.git("rev-parse", "HEAD").strip() == commit, f"cannot check out {commit}"
        self.git("clean", "-qfd")
        for path, text in edits.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
