"""Finds the passwords in SQL statements, in any case."""

from collections.abc import Iterator
from functools import partial
from itertools import compress

from ctxmode_index.policy.redaction import calls
from ctxmode_index.policy.redaction.values import (
    Finder,
    Found,
    Span,
    Suspicion,
    compiled,
    is_credential,
    suspicion_of,
)

# The quotes are escaped or doubled when the statement is itself in a string.
_LITERAL = r"""
    [en]? (?P<quote> \\?['"] | '' | \$\$ ) (?! ['"] | [ ]?[+.|][ $|] )
    (?P<value> (?: ''(?=\w) | (?!(?P=quote)) . ){1,200}+ ) (?P=quote)
"""
_ACCOUNT = rf"(?i) [^;]{{0,300}}? \b password \s{{0,20}}+ [=(]? \s{{0,20}}+ {_LITERAL}"
_CLAUSE = rf"(?i) \w+[ ]password \s{{1,20}}+ (?=') {_LITERAL}"
_STATEMENTS = {
    "identified": rf"""(?i)
        identified \s{{1,20}}+ (?: (?:with|via) [ ] '?\w{{1,40}}'? \s{{1,20}}+ )? (?:by|as|using)
        \s{{1,20}}+ (?: (?:password|values) [ ]?\(? )?
        (?: {_LITERAL} | (?P<bare> [\w\#$]{{3,100}}+ )
            (?= [ ]?; | \s{{1,20}}+ (?:default|temporary)[ ]tablespace | [ ]account[ ] ) )""",
    "set password": rf"""(?i)
        set[ ]password (?:[ ]for[ ][^\s=]{{1,100}}+)? [ ]?=[ ]? (?:password[ ]?\()? {_LITERAL}""",
    **dict.fromkeys(["with password", "login password", "encrypted password"], _CLAUSE),
    **{
        f"{verb} {noun} ": _ACCOUNT
        for verb in ("create", "alter")
        for noun in ("user", "role", "login", "group", "server")
    },
}
_INSERT = r"""(?i)
    insert[ ]into[ ] [^\s(]{1,100}+ \s{0,40}+ \( ([^()]{1,600}+) \) \s{0,40}+ values \s{0,40}+ \("""
_NEXT_ROW = r"(?: '[^'\n]{0,200}+' | \([^()]{0,200}+\) | [^'()] ){0,600}+ \) , \s{0,120}+ \("


def _in_statement(pattern: str, text: str, _: str, hit: int) -> Found:
    if not (match := compiled(pattern).match(text, hit)):
        return None
    group = "value" if match["value"] else "bare"
    # `IDENTIFIED BY` is also English, and "identified by name;" names no account.
    statement = compiled(r"(?i)\b(?:create|alter|grant|connect)\b[^;]*\Z")
    if group == "bare" and not statement.search(text, max(hit - 200, 0), hit):
        return ()
    is_password = is_credential(match[group], "password", Suspicion.ANY_LITERAL)
    return [match.span(group)] if is_password else ()


def _in_insert(text: str, _: str, hit: int) -> Found:
    match = compiled(_INSERT).match(text, hit)
    return match and _in_rows(text, match.end(), match[1].split(","))


def _in_rows(text: str, start: int, columns: list[str]) -> Iterator[Span]:
    is_secret = [suspicion_of(column) is Suspicion.ANY_LITERAL for column in columns]
    while any(is_secret):
        row = list(compress(calls.literals(text, start), is_secret))
        if not (found := calls.passwords(text, row, Suspicion.ANY_LITERAL)):
            return
        yield from found
        if not (next_row := compiled(_NEXT_ROW).match(text, start)):
            return
        start = next_row.end()


FINDERS: dict[str, Finder] = {
    **{keyword: partial(_in_statement, pattern) for keyword, pattern in _STATEMENTS.items()},
    "insert into ": _in_insert,
}
