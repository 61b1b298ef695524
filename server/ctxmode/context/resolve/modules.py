"""Finds the files that an import names, by each language's own rules and from the index alone."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from posixpath import basename, commonprefix, dirname, join, normpath, splitext
from typing import Any

import numpy as np

from ctxmode_index.document import Document
from ctxmode_index.search.searcher import FileKey, Searcher
from ctxmode_index.search.tables import FileColumn, path_key

MOST_EXTENDED_CONFIGS = 4
_SCRIPT_ENDINGS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cjs", ".d.ts"]
_COMPONENT_ENDINGS = [".vue", ".svelte"]
# Vue's, Nuxt's and SvelteKit's own, which are set in files that are code, or are generated.
_CUSTOMARY_ALIASES = {"@": ["src", ""], "~": ["src", "app", ""], "$lib": ["src/lib"]}
_STRING_OR_EXTRA = re.compile(r'("(?:\\.|[^"\\])*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


class Modules:
    """Looks from one file, whose place need not be in the snapshot."""

    def __init__(self, searcher: Searcher, file_key: FileKey, language: str) -> None:
        self._searcher = searcher
        self._file_key = file_key
        self._folder = dirname(file_key.path)
        self._language = language
        self._python_tops: dict[str, str | None] = {}

    def files(self, module: str) -> list[int]:
        """None for a module from outside the workspace."""
        match self._language:
            case "python":
                return self._python(module)
            case "go":
                return self._go(module)
            case "rust":
                return self._rust(module.split("::"))
            case "java":
                return self._java(module.replace(".", "/"))
            case _:
                return self._script(module)

    def submodule(self, module: str, name: str) -> list[int]:
        """Where importing a name from a module may give a module."""
        if self._language == "python":
            return self._python(module + name if module.endswith(".") else f"{module}.{name}")
        return self._rust([*module.split("::"), name]) if self._language == "rust" else []

    def _python(self, module: str) -> list[int]:
        path = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(module.lstrip(".")):
            top: str | None = join(self._folder, *[".."] * (dots - 1))
        elif (first := path.partition("/")[0]) in self._python_tops:
            top = self._python_tops[first]
        else:
            top = self._python_tops[first] = next(self._python_tops_of(first), None)
        endings = ["/__init__.py", ".py", ".pyi"]
        return [] if top is None else self._first(join(top, path) + end for end in endings)

    def _python_tops_of(self, name: str) -> Iterator[str]:
        """The folders that hold a top-level module of this name, the nearest first."""
        holders = [
            dirname(path) for path in self._with_stem(name) if path.endswith((".py", ".pyi"))
        ]
        packages = self._in_folders_named(name, stem="__init__") or self._in_folders_named(name)
        holders += [dirname(dirname(path)) for path in packages if path.endswith(".py")]
        # Inside a package, a module called json is not what `import json` means.
        return (top for top in self._nearest(holders) if not self._first([f"{top}/__init__.py"]))

    def _script(self, module: str) -> list[int]:
        is_relative = module.startswith(".")
        for target in [join(self._folder, module)] if is_relative else self._aliases(module):
            stem, ending = splitext(target)
            stem = stem if ending in _SCRIPT_ENDINGS else target
            endings = _SCRIPT_ENDINGS + _COMPONENT_ENDINGS
            names = (stem + index + end for index in ("", "/index") for end in endings)
            if found := self._first(chain([target] * (ending in _COMPONENT_ENDINGS), names)):
                return found
        return []

    def _aliases(self, module: str) -> Iterator[str]:
        """What `paths` and `baseUrl` make of a bare name; then custom; then a workspace package."""
        config = self._above("tsconfig.json") or self._above("jsconfig.json")
        for _ in range(MOST_EXTENDED_CONFIGS):
            if not config:
                break
            settings, folder = config.derived(_json_object), dirname(config.path)
            options = _mapping(settings.get("compilerOptions"))
            base = join(folder, str(options.get("baseUrl", "")))
            for pattern, targets in _mapping(options.get("paths")).items():
                start, star, end = pattern.partition("*")
                fits = (
                    module.startswith(start) and module.endswith(end) if star else module == start
                )
                middle = module[len(start) : len(module) - len(end)]
                for target in targets if fits and isinstance(targets, list) else ():
                    yield join(base, str(target).replace("*", middle))
            if "baseUrl" in options:
                yield join(base, module)
            extended = join(folder, str(settings.get("extends")))
            found = self._first([extended, f"{extended}.json"])
            config = self._searcher.document(found[0]) if found else None
        steps = module.split("/")
        if steps[0] in _CUSTOMARY_ALIASES:
            package = self._above("package.json")
            top = dirname(package.path) if package else ""
            yield from (join(top, each, *steps[1:]) for each in _CUSTOMARY_ALIASES[steps[0]])
        length = 2 if module.startswith("@") else 1
        for path in self._in_folders_named(steps[:length][-1], stem="package"):
            manifest = self._searcher.document(self._first([path])[0])
            if manifest.derived(_json_object).get("name") == "/".join(steps[:length]):
                yield from (
                    join(dirname(path), src, *steps[length:]).rstrip("/") for src in ("src", "")
                )

    def _go(self, module: str) -> list[int]:
        manifest = self._above("go.mod")
        own = (
            re.search(r"^module\s+(\S+)", "\n".join(manifest.lines[:50]), re.M)
            if manifest
            else None
        )
        if manifest and own and f"{module}/".startswith(f"{own[1]}/"):
            return self._in_folder(dirname(manifest.path) + module[len(own[1]) :], ".go")
        steps = module.split("/")
        if "." not in steps[0]:
            return []  # the standard library
        # A sibling module lies in a folder that ends as its path does.
        folders = ("/".join(steps[n:]) for n in range(1, len(steps) - bool(manifest)))
        return next(filter(None, (self._in_folder(folder, ".go") for folder in folders)), [])

    def _rust(self, steps: list[str]) -> list[int]:
        own = splitext(self._file_key.path)[0]
        own = dirname(own) if basename(own) in ("mod", "lib", "main") else own
        if steps[0] == "crate":
            crate = re.match(r"(.*/)?src(?=/)", self._file_key.path)
            starts, steps = [crate[0] if crate else self._folder], steps[1:]
        elif steps[0] in ("self", "super"):
            starts = [join(own, *[".."] * steps.count("super"))]
            steps = [step for step in steps if step not in ("self", "super")]
        elif self._first([f"{own}/{steps[0]}.rs", f"{own}/{steps[0]}/mod.rs"]):
            starts = [own]
        else:
            names = {steps[0], steps[0].replace("_", "-")}
            manifests = [path for n in names for path in self._in_folders_named(n, stem="Cargo")]
            starts, steps = [f"{dirname(path)}/src" for path in self._nearest(manifests)], steps[1:]
        endings = [".rs", "/mod.rs", "/lib.rs", "/main.rs"]
        return self._first(normpath(join(s, *steps)) + end for s in starts for end in endings)

    def _java(self, path: str) -> list[int]:
        if not basename(path)[:1].isupper():
            top = re.match(rf"(.*/)?(?={re.escape(path.partition('/')[0])}/)", self._file_key.path)
            return self._in_folder(top[0] + path, ".java") if top else []
        found = (f for f in self._with_stem(basename(path)) if f"/{f}".endswith(f"/{path}.java"))
        return self._first(self._nearest(found))

    def _first(self, paths: Iterable[str]) -> list[int]:
        file_keys = (FileKey(self._file_key.folder, normpath(path.lstrip("/"))) for path in paths)
        return next(
            ([file] for file in map(self._searcher.find, file_keys) if file is not None), []
        )

    def _above(self, name: str) -> Document | None:
        steps = self._folder.split("/")
        found = self._first(join("", *steps[:n], name) for n in range(len(steps), -1, -1))
        return self._searcher.document(found[0]) if found else None

    def _nearest(self, paths: Iterable[str]) -> list[str]:
        return sorted(set(paths), key=lambda p: (-len(commonprefix([p, self._folder])), len(p), p))

    def _in_folder(self, folder: str, ending: str) -> list[int]:
        paths = self._where(FileColumn.FOLDER, folder.strip("/"))
        return [file for file, path in paths.items() if path.endswith(ending)]

    def _with_stem(self, stem: str) -> list[str]:
        return list(self._where(FileColumn.STEM, stem).values())

    def _in_folders_named(self, name: str, stem: str | None = None) -> list[str]:
        return list(self._where(FileColumn.FOLDER_NAME, name, stem).values())

    def _where(self, column: int, text: str, stem: str | None = None) -> dict[int, str]:
        """The files of code, or those with this stem, that have this text in this column."""
        table = self._searcher.file_table
        files = np.flatnonzero(table[:, column] == path_key(text))
        files = files[self._searcher.live_files[files]]
        if stem:
            files = files[table[files, FileColumn.STEM] == path_key(stem)]
        else:
            files = files[table[files, FileColumn.FAMILY] != 0]
        file_keys = sorted((self._searcher.file_key(file), file) for file in files.tolist())
        return {
            file: file_key.path
            for file_key, file in file_keys
            if file_key.folder == self._file_key.folder
        }


def _json_object(document: Document) -> dict[str, Any]:
    """These files may have comments and trailing commas, and may be half typed."""
    text = _STRING_OR_EXTRA.sub(lambda found: found[1] or "", "\n".join(document.lines))
    try:
        return _mapping(json.loads(re.sub(r",(?=\s*[}\]])", "", text)))
    except (ValueError, RecursionError):
        return {}


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
