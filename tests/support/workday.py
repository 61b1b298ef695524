"""What a person does to a repository's files and with git, in a seeded random order."""

import os
import time
from contextlib import suppress

from support import synthetic

PATHS = [
    *(f"app/{module}.py" for module in synthetic.MODULES),
    "app/deep/rate.py",
    "lib/cart.py",
    "lib/größe 猫.py",
    "web/cart.ts",
    "notes.md",
]
IGNORE_FILES = [".gitignore", ".ctxmodeignore", "app/.gitignore", "app/.ctxmodeignore"]
RULES = ["cart.py", "lib/", "deep/", "*.ts", "/user.py", "!cart.py", "*.md"]
BRANCHES = ["main", "topic", "other"]


class Workday:
    """Each step says what it did, or gives None if it could not be done, as git often refuses."""

    def __init__(self, repo, rng):
        self.repo, self.rng = repo, rng
        self._seconds = 1_700_000_000
        for paths in (PATHS[:3], PATHS[3:4] + PATHS[-2:]):
            for path in paths:
                self.write(path, synthetic.source(rng, path))
            repo.git("add", "-A")
            self._git("commit", "-m", "A beginning")
        for branch in BRANCHES[1:]:
            repo.git("branch", branch)
        self.steps = {
            self.save: 14,
            self.create: 4,
            self.rename: 3,
            self.rename_folder: 1,
            self.delete: 2,
            self.touch: 1,
            self.convert: 1,
            self.ignore: 4,
            self.stage: 6,
            self.commit: 7,
            self.check_out: 5,
            self.stash: 4,
            self.reset: 4,
            self.combine: 3,
        }

    def present(self):
        return [path for path in PATHS if (self.repo.root / path).exists()]

    def write(self, path, text):
        """A recent mtime is never trusted, so most are set back, as they are after a pause."""
        modified = time.time() - self.rng.uniform(3, 60) if self.rng.random() < 0.7 else None
        self.repo.write(path, text.encode(), modified=modified)

    def save(self):
        if path := self._any_file():
            self.write(path, synthetic.edited(self.rng, path, self.repo.read(path)))
        return path

    def create(self):
        path = self.rng.choice([p for p in PATHS if p not in self.present()] or PATHS)
        self.write(path, synthetic.source(self.rng, path, self.rng.choice([2, 12, 12])))
        return path

    def rename(self):
        old, new = self._any_file(), self.rng.choice(PATHS)
        if old in (None, new):
            return None
        (self.repo.root / new).parent.mkdir(parents=True, exist_ok=True)
        if self.rng.random() < 0.5:
            return self._git("mv", "-f", old, new)
        (self.repo.root / old).replace(self.repo.root / new)
        return f"{old} {new}"

    def rename_folder(self):
        old, new = self.rng.sample(["lib", "app/deep"], 2)
        with suppress(OSError):
            (self.repo.root / old).rename(self.repo.root / new)
            return f"{old} {new}"

    def delete(self):
        if path := self._any_file():
            (self.repo.root / path).unlink()
        return path

    def touch(self):
        if path := self._any_file():
            os.utime(self.repo.root / path)
        return path

    def convert(self):
        if path := self._any_file():
            end = self.rng.choice(["\n", "\r\n"])
            self.write(path, self.repo.read(path).replace("\r\n", "\n").replace("\n", end))
        return path

    def ignore(self):
        files = [*IGNORE_FILES, ".git/info/exclude"]
        present = [file for file in files if (self.repo.root / file).exists()]
        if present and self.rng.random() < 0.6:
            (self.repo.root / (file := self.rng.choice(present))).unlink()
            return f"{file} goes"
        file, rules = self.rng.choice(files), self.rng.sample(RULES, 2)
        self.write(file, "\n".join(rules))
        return f"{file} {rules}"

    def stage(self):
        path = self.rng.choice(PATHS)
        return self._one_of(
            "add -A", "add -A", ["add", path], ["add", "-N", path], ["rm", "--cached", path]
        )

    def commit(self):
        return self._one_of("commit -m Work", "commit -am Work", "commit -a --amend -m Again")

    def check_out(self):
        branch = self.rng.choice(BRANCHES)
        return self._one_of(
            f"checkout {branch}",
            f"checkout -f {branch}",
            f"checkout -m {branch}",
            "checkout --detach HEAD~",
            ["checkout", branch, "--", self.rng.choice(PATHS)],
        )

    def stash(self):
        return self._one_of("stash", "stash -u", "stash pop", "stash pop")

    def reset(self):
        return self._one_of(
            "reset", "reset --hard", "reset HEAD~", "reset --soft HEAD~", "reset --hard HEAD~"
        )

    def combine(self):
        """A conflict is a failure to git, and is a step all the same."""
        command = self.rng.choice(["merge --no-edit", "rebase", "cherry-pick"])
        branch = self.rng.choice(BRANCHES)
        return (
            self._git("rebase", "--abort")
            or self._git(*command.split(), branch)
            or (self.repo.git("ls-files", "--unmerged") and f"{command} {branch}, in conflict")
        )

    def _any_file(self):
        return self.rng.choice(self.present() or [None])

    def _one_of(self, *commands):
        command = self.rng.choice(commands)
        return self._git(*command.split() if isinstance(command, str) else command)

    def _git(self, *arguments):
        self._seconds += self.rng.choice([0, 100])  # some commits share a second
        with suppress(AssertionError):
            self.repo.git(*arguments, date=f"{self._seconds} +0000")
            return f"git {' '.join(arguments)}"
