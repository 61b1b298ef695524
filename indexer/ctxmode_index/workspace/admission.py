"""The gate's second half: what a text looks like once it is in.

Disk, buffers and git's objects all come through here. Credentials are redacted on the way in, so
no later stage ever holds one.
"""

from ctxmode_index.syntax.languages import Language, language_of
from ctxmode_index.workspace import exclusions
from ctxmode_index.workspace.credentials import redact
from ctxmode_index.workspace.decoding import decode

LARGEST_CODE = 4 << 20  # bytes
LARGEST_OTHER_TEXT = 1 << 20
LONGEST_SHEBANG = 200


class ExcludedError(Exception):
    """Its message is the reason."""


def largest_file(path: str) -> int:
    """The most bytes that a file of this name may have."""
    return LARGEST_CODE


def admit_bytes(path: str, content: bytes) -> tuple[str, Language]:
    if len(content) > largest_file(path):
        raise ExcludedError("too large")
    if (text := decode(content)) is None:
        raise ExcludedError("binary")
    return admit_text(path, text)


def admit_text(path: str, text: str, language: Language | None = None) -> tuple[str, Language]:
    """The text with plain line ends and no credentials, line for line, and its language."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    language = language or language_of(path, text[:LONGEST_SHEBANG].partition("\n")[0])
    if len(text) > (LARGEST_CODE if language.is_code else LARGEST_OTHER_TEXT):
        raise ExcludedError("too large")
    if reason := "binary" if "\0" in text else exclusions.reason_by_content(text):
        raise ExcludedError(reason)
    return redact(text), language
