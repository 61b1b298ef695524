"""Finds in `.gitattributes` the files that git keeps encrypted, and the work tree decrypted.

`git check-attr` cannot be asked about a commit before git 2.40, and would cost each request a
process.
"""

import re
from collections.abc import Iterator

# git-crypt, transcrypt, git-agecrypt, sops, strongbox, and filters that people write for the job.
_ENCRYPTS = re.compile(
    r"filter=(?:\S*(?:crypt|cipher|secret|sops|strongbox|vault|nerps|gpg|pgp|openssl|seal|redact)"
    r"|(?:\S*[-_])?(?:age|aes|enc|kms)(?:box|\d*)(?![a-z]))",
    re.IGNORECASE,
)
_LINE = re.compile(r'\s*(?:"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<plain>[^\s#!]\S*))\s(?P<settings>.*)')
_MACRO = "[attr]"


def encrypted_patterns(lines: list[str]) -> Iterator[str]:
    """For each line, a pattern in the syntax of `.gitignore`, or an empty one."""
    parsed = [_LINE.match(line) for line in lines]
    macros = {
        line["plain"].removeprefix(_MACRO)
        for line in parsed
        if line and (line["plain"] or "").startswith(_MACRO) and _ENCRYPTS.search(line["settings"])
    }
    for line in parsed:
        pattern, settings = (
            (line["plain"] or line["quoted"], line["settings"]) if line else ("", "")
        )
        if pattern.startswith(_MACRO):
            yield ""
        elif _ENCRYPTS.search(settings) or not macros.isdisjoint(settings.split()):
            yield pattern
        else:
            yield f"!{pattern}" if {"!filter", "-filter", "filter="} & set(settings.split()) else ""
