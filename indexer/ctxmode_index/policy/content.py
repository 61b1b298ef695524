"""The gate's second half: what a text looks like once it is in.

Disk, buffers and git's objects all come through here. Credentials are redacted on the way in, so
no later stage ever holds one.
"""

from ctxmode_index.languages import Language, language_of
from ctxmode_index.policy import builtin
from ctxmode_index.policy.redaction.scan import redact
from ctxmode_index.text import notebooks
from ctxmode_index.text.decoding import decode, plain

LARGEST_CODE = 4 << 20  # bytes
LARGEST_OTHER_TEXT = 1 << 20
LARGEST_NOTEBOOK = 100 << 20  # with its outputs
LONGEST_SHEBANG = 200


class ExcludedError(Exception):
    """Its message is the reason."""


def largest_file(path: str) -> int:
    """The most bytes that a file of this name may have."""
    return LARGEST_NOTEBOOK if notebooks.is_named_as_notebook(path) else LARGEST_CODE


def readable_bytes(path: str, content: bytes) -> tuple[str, Language]:
    if len(content) > largest_file(path):
        raise ExcludedError("too large")
    if (text := decode(content)) is None:
        raise ExcludedError("binary")
    return readable_text(path, text)


def readable_text(path: str, text: str, language: Language | None = None) -> tuple[str, Language]:
    """The text with plain line ends and no credentials, line for line, and its language.

    Of a notebook only the cells' sources are left. One cell alone comes with its language.
    """
    text = plain(text)
    if notebooks.opens_as_notebook(text) or (not language and notebooks.is_named_as_notebook(path)):
        text, language = _script_of(text)
    language = language or language_of(path, text[:LONGEST_SHEBANG].partition("\n")[0])
    if len(text) > (LARGEST_CODE if language.is_code else LARGEST_OTHER_TEXT):
        raise ExcludedError("too large")
    if reason := "binary" if "\0" in text else builtin.reason_by_content(text):
        raise ExcludedError(reason)
    return redact(text), language


def _script_of(notebook: str) -> tuple[str, Language]:
    if len(notebook) > LARGEST_NOTEBOOK:
        raise ExcludedError("too large")
    try:
        return notebooks.script_of(notebook)
    except notebooks.BrokenNotebookError as reason:
        raise ExcludedError(str(reason)) from None
