"""A scratch copy of a git work tree, and the synthetic states that the rows put it in."""

import random
import shutil
import subprocess
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

SUFFIXES = {".c", ".cpp", ".cs", ".go", ".java", ".js", ".lua", ".py", ".rb", ".rs", ".ts"}
SOURCE_BYTES = range(200, 200_000)
_SETTINGS = ["user.name=width", "user.email=width@example.invalid", "commit.gpgSign=false"]
_SETTINGS += ["core.hooksPath=no-hooks", "gc.auto=0"]


class Tree:
    def __init__(self, source: Path, scratch: Path, seed: int) -> None:
        self.root, self.home = scratch / "tree", scratch / "home"
        shutil.copytree(source, self.root, symlinks=True)
        if not (self.root / ".git").is_dir():  # a linked work tree must not write to its origin
            (self.root / ".git").unlink(missing_ok=True)
            self.git("init", "-q")
        self.git("checkout", "-qB", "width")
        self.commit()
        paths = [Path(path) for path in self.git("ls-files", "-z").split("\0")]
        sources = [
            path
            for path in paths
            if path.suffix in SUFFIXES and (self.root / path).lstat().st_size in SOURCE_BYTES
        ]
        if not sources:
            raise SystemExit(f"{source} holds no source files.")
        [(self.suffix, _)] = Counter(path.suffix for path in sources).most_common(1)
        self.sources = [path.as_posix() for path in sources if path.suffix == self.suffix]
        random.Random(seed).shuffle(self.sources)

    def git(self, *arguments: str) -> str:
        command = ["git", *(word for s in _SETTINGS for word in ("-c", s)), *arguments]
        return subprocess.check_output(command, cwd=self.root, encoding="utf-8")

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Benchmark")

    def restore(self) -> None:
        self.git("checkout", "-qf", "width")
        self.git("clean", "-qfd")

    def read(self, path: str) -> str:
        return (self.root / path).read_text("utf-8", errors="replace")

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, "utf-8")

    def files(self, count: int) -> list[str]:
        """So many source files. A tree that has too few is given copies of its own."""
        paths = self.sources[:count]
        for number, original in enumerate(islice(cycle(self.sources), count - len(paths))):
            paths.append(f"width_copies/copy_{number}{self.suffix}")
            self.write(paths[-1], self.read(original))
        return paths

    def change(self, paths: list[str], marker: str) -> None:
        """Put a new line above the middle one of each file, which is mostly within a function."""
        for number, path in enumerate(paths):
            lines = self.read(path).split("\n")
            middle = next((n for n in range(len(lines) // 2, len(lines)) if lines[n].strip()), 0)
            indent = lines[middle].removesuffix(lines[middle].lstrip())
            lines.insert(middle, f"{indent}{marker} = {number};")
            self.write(path, "\n".join(lines))

    def long_file(self, line_count: int) -> str:
        """The tree's own files, end to end."""
        lines = (line for path in cycle(self.sources) for line in self.read(path).split("\n"))
        path = f"width_long{self.suffix}"
        self.write(path, "\n".join(islice(lines, line_count)) + "\n")
        return path
