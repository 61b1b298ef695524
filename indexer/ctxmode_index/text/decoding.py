"""Bytes to text, for every file that people write."""

import re

import chardet

# Left out are those that could pass for ASCII (UTF-7, HZ, ISO-2022), and rare code pages, which
# would win many a file that has only a word or two to go by.
ENCODINGS = frozenset(
    """ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le
    gb18030 big5hkscs cp932 euc_jis_2004 cp949 cp874 koi8-r koi8-u
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256
    iso8859-1 iso8859-2 iso8859-15""".split()  # noqa: SIM905
)
# chardet is shown the text without its long runs of ASCII. They say nothing of the code page, yet
# would drown the one comment that does, or pass for the signature of a binary format.
_ASCII_RUNS = re.compile(
    rb"""\A [\x01-\x7f]*+ \Z
       | \A ( (?:.{0,200}\n)?? .{0,200} coding[:=] .{0,200} \n )  # this stays
       # In fours, so that UTF-16 and UTF-32 keep in step, and leaving the words at each end.
       | (?: \A | (?<=[\x01-\x7f]{6}) ) (?: [\x01-\x7f]{4} (?=[\x01-\x7f]{6}) )++""",
    re.VERBOSE,
)
# Bell, backspace, Ctrl-Z and escape are at home in scripts, and chardet takes them for binary.
_WITHOUT_TERMINAL_CODES = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")


def decode(content: bytes) -> str | None:
    """The plain text; None for binary content."""
    encoding = chardet.detect(
        _ASCII_RUNS.sub(rb"\1", content).translate(_WITHOUT_TERMINAL_CODES),
        max_bytes=len(content) + 1,
        include_encodings=ENCODINGS,
        prefer_superset=True,
    )["encoding"]
    return plain(content.decode(encoding, errors="replace")) if encoding else None


def plain(text: str) -> str:
    """Line for line, with "\\n" as the only line end, and no mark of the text's start or end."""
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
