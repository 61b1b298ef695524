"""Shows the index to a language's module rules, which find the files that an import names."""

from collections.abc import Callable, Iterable, Iterator
from posixpath import normpath
from typing import TypeVar

import numpy as np

from ctxmode_index.languages import Language
from ctxmode_index.languages.imports import FileText, ModuleRules, SourceFile
from ctxmode_index.search import FileColumn, FileKey, Searcher, path_key

T = TypeVar("T")


def module_rules(searcher: Searcher, file_key: FileKey, language: Language) -> ModuleRules:
    """A language's rules for the imports of one file, which need not be in the snapshot."""
    return language.module_rules(IndexedRoot(searcher, file_key.folder), file_key.path)


class IndexedRoot:
    """The `SourceRoot` of one workspace folder. It answers from the index, never from the disk."""

    def __init__(self, searcher: Searcher, folder: str) -> None:
        self._searcher = searcher
        self._folder = folder

    def first(self, paths: Iterable[str]) -> list[SourceFile]:
        for path in paths:
            file_key = FileKey(self._folder, normpath(path.lstrip("/")))
            if (file := self._searcher.find(file_key)) is not None:
                return [SourceFile(file_key.path, file)]
        return []

    def with_stem(self, stem: str) -> list[SourceFile]:
        return self._where(FileColumn.STEM, stem)

    def in_folder(self, folder: str) -> list[SourceFile]:
        return self._where(FileColumn.FOLDER, folder.strip("/"))

    def in_folders_named(self, name: str, stem: str | None = None) -> list[SourceFile]:
        return self._where(FileColumn.FOLDER_NAME, name, stem)

    def read(self, file: SourceFile, parse: Callable[[FileText], T]) -> T:
        return self._searcher.document(file.number).derived(parse)

    def variables(self, file: SourceFile) -> Iterator[tuple[str, str]]:
        document = self._searcher.document(file.number)
        for symbol in document.outline.symbols:
            if symbol.kind == "variable":
                yield symbol.name, " ".join(document.lines[symbol.head : symbol.body])

    def _where(self, column: int, text: str, stem: str | None = None) -> list[SourceFile]:
        """The files of code, or those with this stem, that have this text in this column."""
        table = self._searcher.file_table
        files = np.flatnonzero(table[:, column] == path_key(text))
        files = files[self._searcher.live_files[files]]
        if stem:
            files = files[table[files, FileColumn.STEM] == path_key(stem)]
        else:
            files = files[table[files, FileColumn.FAMILY] != 0]
        file_keys = sorted((self._searcher.file_key(file), file) for file in files.tolist())
        return [SourceFile(key.path, file) for key, file in file_keys if key.folder == self._folder]
