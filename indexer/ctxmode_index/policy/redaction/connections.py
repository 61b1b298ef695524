"""Finds the credentials in URLs, commands and headers."""

import re
from base64 import b64decode
from functools import partial

from ctxmode_index.policy.redaction.values import (
    Finder,
    Found,
    compiled,
    is_placeholder,
    looks_generated,
)

LOOK_BEHIND = 60

# Keywords, and a pattern that starts at them and captures the credential.
_INTRODUCED = {
    "hooks.slack.com/": r"[\w.]+/(?:services|workflows|triggers)/([\w+/]{20,})",
    "/api/webhooks/": r"/api/webhooks/\d{15,22}/([\w-]{30,})",  # Discord
    "/webhookb2/": r"/webhookb2/([\w@/-]{60,})",  # Teams
    "&sig= ?sig= ;sig=": r".sig=([\w%+/=]{30,})",  # Azure shared access signatures
    "_gitlab_session=": r"\w+=([0-9a-z]{32,})",
    "-Signature=": r"-Signature=([0-9a-f]{64,})",  # presigned URLs
}
_STANDS_FOR_PASSWORD = frozenset({"password", "passwd", "pass", "pwd", "pw", "token"})
_USER = r"""[^\s:/"'<>]{0,100}+"""
# Keywords, and a pattern that starts at them and captures what may be a password.
_PASSWORDS = {
    "://": rf"""://(?: (?!\[){_USER}:(?!\d{{1,5}}[/?\#,]) | (?=[0-9a-f]{{32,64}}@) )
                ( [^\s/"'<>,]{{1,200}} (?=@[\w.-]{{1,80}}[.:]) | (?:(?!://)[^\s"'<>]){{1,200}} )
                @(?:[\w\[$%{{/"'\n]|\Z)""",
    ":thin:": r":thin:\w{1,60}/([^\s@]{1,100})@",  # Oracle
    "curl": r"""curl\b(?:[^\n]|\\\n){0,200}?\s(?:-u|--user)[ =]?["']?[\w.@${}-]{0,80}["']?:["']?
                ([^\s"'`]{1,200})""",
    "mysql": r"""mysql(?:dump|admin)?[ ](?:[^\n|;&]{0,200}?[ ])?-p["']?([^\s"'`]{3,100})""",
}
_DATABASES = "postgres:// postgresql:// mysql:// mariadb:// mongodb:// +srv:// redis:// amqp://"
_BEFORE_THE_HOST_IS_TYPED = rf"""\+?\w+://{_USER}:
    (?! \d{{1,5}}\b | \w{{0,20}}(?i:port) ) ([^\s/"'`<>,@$%{{(]{{4,200}}+) (?=["'`\n]|\Z)"""


def _introduced(pattern: str, text: str, _: str, hit: int) -> Found:
    match = compiled(pattern, re.ASCII).match(text, hit)
    return match and [match.span(1)]


def _password(pattern: str, text: str, keyword: str, hit: int) -> Found:
    if keyword == "://" and not compiled(r"[^\s@]{1,305}+@").match(text, hit):
        return None
    return _unless_placeholder(compiled(pattern).match(text, hit))


def _password_before(text: str, _: str, hit: int) -> Found:
    pattern = compiled(r"""\w:([^\s"'`]+)\Z""")
    return _unless_placeholder(pattern.search(text, max(hit - LOOK_BEHIND, 0), hit))


def _unless_placeholder(match: re.Match[str] | None) -> Found:
    if match and not is_placeholder(match[1]) and match[1].lower() not in _STANDS_FOR_PASSWORD:
        return [match.span(1)]
    return ()


def _authorization(text: str, scheme: str, hit: int) -> Found:
    if not (match := compiled(r"[\w.~+/-]{3,}[\w+/-]=*", re.ASCII).match(text, hit + len(scheme))):
        return None
    return [match.span()] if looks_generated(match[0]) or _is_user_and_password(match[0]) else ()


def _is_user_and_password(encoded: str) -> bool:
    try:
        decoded = b64decode(encoded, validate=True).decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()


FINDERS: dict[str, Finder] = {
    **{k: partial(_introduced, each) for some, each in _INTRODUCED.items() for k in some.split()},
    **{keyword: partial(_password, pattern) for keyword, pattern in _PASSWORDS.items()},
    **dict.fromkeys(_DATABASES.split(), partial(_password, _BEFORE_THE_HOST_IS_TYPED)),
    **dict.fromkeys(["@tcp(", "@unix("], _password_before),  # Go's MySQL driver
    **dict.fromkeys(["Bearer ", "bearer ", "BEARER ", "Basic ", "basic "], _authorization),
}
