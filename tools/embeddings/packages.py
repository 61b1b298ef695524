"""Downloads the pinned packages and reads their files. Nothing is installed, unpacked or run."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PINS = Path(__file__).with_name("packages.txt")

# The same wheel on every machine, whatever runs this script.
_WHEEL_OPTIONS = [
    *("--no-deps", "--only-binary=:all:", "--python-version=3.12"),
    *(f"--platform=manylinux{tag}_x86_64" for tag in ("2014", "_2_28", "_2_34")),
]


@dataclass(frozen=True)
class Package:
    role: str
    registry: str
    name: str
    version: str

    def files(self, cache: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
        """The path and text of each wanted file, in the archive's order."""
        archive = self._download(cache)
        if self.registry == "pypi":
            with zipfile.ZipFile(archive) as wheel:
                for path in filter(wanted, wheel.namelist()):
                    yield path, wheel.read(path).decode(errors="replace")
        else:
            with tarfile.open(archive) as tarball:
                for member in tarball:
                    if wanted(member.name) and (file := tarball.extractfile(member)):
                        yield member.name, file.read().decode(errors="replace")

    def _download(self, cache: Path) -> Path:
        folder = cache / self.registry / f"{self.name.replace('/', '+')}@{self.version}"
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            if self.registry == "pypi":
                pin = f"{self.name}=={self.version}"
                command = [sys.executable, "-m", "pip", "download", "--quiet", *_WHEEL_OPTIONS, pin]
            else:
                pin = f"{self.name}@{self.version}"
                command = [
                    shutil.which("npm") or "npm",
                    "pack",
                    "--silent",
                    "--ignore-scripts",
                    pin,
                ]
            subprocess.run(command, cwd=folder, check=True)
        return next(folder.iterdir())


def pinned(role: str) -> list[Package]:
    lines = PINS.read_text(encoding="utf-8").splitlines()
    return [Package(*line.split()[:4]) for line in lines if line.startswith(f"{role} ")]
