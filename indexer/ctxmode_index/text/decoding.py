"""Turns a file's bytes into text."""

import re
from typing import NamedTuple

import cchardet


class Decoded(NamedTuple):
    """A file's text, and the legacy code page that it was read in if that had to be guessed."""

    text: str
    guessed_encoding: str | None


# Python's codec for each of the detector's answers. HZ and ISO-2022 are valid ASCII, and far rarer
# than a script with escape codes.
_UNICODE = {
    **dict.fromkeys(["ASCII", "HZ-GB-2312", "ISO-2022-CN", "ISO-2022-JP", "ISO-2022-KR"], "utf-8"),
    **{name: name.lower() for name in ["UTF-8", "UTF-8-SIG", "UTF-16", "UTF-32"]},
}
_LEGACY = {
    **{f"WINDOWS-{page}": f"cp{page}" for page in range(1250, 1257)},
    **{name: name.lower() for name in ["EUC-JP", "GB18030", "ISO-8859-2", "ISO-8859-15", "KOI8-R"]},
    "BIG5": "cp950",
    "EUC-KR": "cp949",
    "IBM866": "cp866",
    "ISO-8859-7": "cp1253",
    "ISO-8859-8": "cp1255",
    "ISO-8859-9": "cp1254",
    "ISO-8859-11": "cp874",
    "SHIFT_JIS": "cp932",
    "TIS-620": "cp874",
    "UHC": "cp949",
}
_WESTERN = "cp1252"  # for any other answer: a rare code page is mostly a wrong guess at this one
_VALIDATED = 0.98  # with less confidence, even "UTF-8" is a guess
_CONTROL_CODE = re.compile(r"[\x03-\x06\x0e-\x19\x1c-\x1f]")  # but for those that terminals use


def decode_file(content: bytes) -> Decoded | None:
    """The plain text and how it was read; None for binary content."""
    found = cchardet.detect(content)
    name, confidence = found["encoding"] or "", found["confidence"] or 0
    certain = _UNICODE.get(name) if confidence > _VALIDATED else None
    encoding = certain or _LEGACY.get(name, _WESTERN)
    text = content.decode(encoding, errors="replace")
    if "\0" in text or (not certain and _CONTROL_CODE.search(text)):
        return None
    return Decoded(plain(text), None if certain or text.isascii() else encoding)


def decode(content: bytes) -> str | None:
    """The plain text; None for binary content."""
    decoded = decode_file(content)
    return decoded.text if decoded else None


def plain(text: str) -> str:
    """Line for line, with "\\n" as the only line end, and no mark of the text's start or end."""
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
