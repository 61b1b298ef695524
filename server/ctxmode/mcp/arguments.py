"""`assemble_context` takes a request, with a plain path and line in place of LSP's cursor."""

import os
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from ctxmode.protocol.request import DocumentId, Position, Range, Request
from ctxmode.protocol.validation import describe
from ctxmode_index.errors import UsageError

END_OF_LINE = 2**31

_Ordinal = Annotated[int, describe("a whole number, counting from 1", ge=1, le=END_OF_LINE)]


class Arguments(Request, frozen=True):
    """The arguments of `assemble_context`."""

    path: Annotated[str, describe("a file in the repository", min_length=1)] | None = None
    line: _Ordinal | None = None
    column: _Ordinal | None = None
    end_line: _Ordinal | None = None
    editor: Annotated[bool, describe("true or false")] = False


def request_from(given: Arguments, root: Path) -> dict[str, Any]:
    """The parameters of `context/assemble`."""
    own = Arguments.__struct_encode_fields__[len(Request.__struct_fields__) :]
    fields: dict[str, Any] = msgspec.to_builtins(_with_cursor(given, root))
    return {name: value for name, value in fields.items() if name not in own}


def _with_cursor(given: Arguments, root: Path) -> Arguments:
    if not given.line and (given.column or given.end_line):
        raise UsageError(f"`{'column' if given.column else 'endLine'}` needs `line`. Give it.")
    if not given.path:
        if given.line:
            raise UsageError("`line` needs `path`. Give the file that it is in.")
        return given
    if given.text_document or given.position or given.selection:
        raise UsageError("`path` takes the place of `textDocument` and its positions. Give one.")
    row, selection = (given.line or 1) - 1, None
    if given.end_line:
        if given.end_line <= row:
            raise UsageError("`endLine` is before `line`. Swap them.")
        selection = Range(Position(row, 0), Position(given.end_line, 0))
    return replace(
        given,
        text_document=DocumentId(_file(root, given.path).as_uri()),
        position=Position(row, given.column - 1 if given.column else END_OF_LINE),
        selection=selection,
    )


def _file(root: Path, path: str) -> Path:
    file = Path(os.path.abspath(root / path))
    real = Path(os.path.realpath(file)) if "\0" not in path else file
    if not real.is_relative_to(root):
        raise UsageError(f"`path` is outside the workspace. Give a file under {root}.")
    if not os.path.isfile(real):
        raise UsageError(
            f"`path` is `{path}`, which is not a file under {root}. Fix it, or give a folder "
            "in `scope.paths`."
        )
    return file
