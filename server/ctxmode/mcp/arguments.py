"""`assemble_context` takes a request, with a plain path and line in place of LSP's cursor."""

import os
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from ctxmode.engine.folders import text_on_disk
from ctxmode.protocol.request import DocumentId, Position, Range, Request, checked
from ctxmode.protocol.validation import describe, parse
from ctxmode_index.errors import UsageError

END_OF_LINE = 2**31

_Ordinal = Annotated[int, describe("a whole number, counting from 1", ge=1, le=END_OF_LINE)]


class Arguments(Request, frozen=True):
    path: Annotated[str, describe("a file in the repository", min_length=1)] | None = None
    line: _Ordinal | None = None
    column: _Ordinal | None = None
    end_line: _Ordinal | None = None


def request_from(arguments: object, root: Path) -> Request:
    given = parse(arguments, Arguments)
    if not given.line and (given.column or given.end_line):
        raise UsageError(f"`{'column' if given.column else 'endLine'}` needs `line`. Give it.")
    if not given.path:
        if given.line:
            raise UsageError("`line` needs `path`. Give the file that it is in.")
        return checked(given)
    if given.text_document or given.position or given.selection:
        raise UsageError("`path` takes the place of `textDocument` and its positions. Give one.")
    row, selection = (given.line or 1) - 1, None
    if given.end_line:
        if given.end_line <= row:
            raise UsageError("`endLine` is before `line`. Swap them.")
        selection = Range(Position(row, 0), Position(given.end_line, 0))
    return checked(
        replace(
            given,
            text_document=DocumentId(_file(root, given.path, row).as_uri()),
            position=Position(row, given.column - 1 if given.column else END_OF_LINE),
            selection=selection,
        )
    )


def _file(root: Path, path: str, row: int) -> Path:
    file = Path(os.path.abspath(root / path))
    real = Path(os.path.realpath(file)) if "\0" not in path else file
    if not real.is_relative_to(root):
        raise UsageError(f"`path` is outside the workspace. Give a file under {root}.")
    if not os.path.isfile(real):
        raise UsageError(
            f"`path` is `{path}`, which is not a file under {root}. Mend it, or give a folder "
            "in `scope.paths`."
        )
    if (text := text_on_disk(root, real)) is not None and row > text.count("\n"):
        raise UsageError(f"`line` is {row + 1}, which is past the end of `{path}`. Give less.")
    return file
