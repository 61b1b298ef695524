"""Credentials are redacted on the way in, so no stored or derived text holds one."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from ctxmode_index.errors import UsageError
from ctxmode_index.policy import (
    REDACTED,
    UNEXAMINED,
    Suspicion,
    compiled,
    is_credential,
    looks_generated,
    redact,
    suspicion_of,
)

SHORTEST_HELD_BACK = 3  # of a known secret's first characters
LONGEST_ECHO = 200  # characters of a caller's text in an error

_SURROGATE = "[\ud800-\udfff]"
_KINDS = {"密码": "password", "口令": "password", "密钥": "token", "令牌": "token"}
_KIND = (
    rf"pass(?:word|phrase|code) | api[ _-]?key | access[ ]key | secret | token | {'|'.join(_KINDS)}"
)
# "The password for staging is hunter2", which no assignment in code looks like.
_TOLD = rf"""(?i)
    (?P<kind> {_KIND} )
    (?: (?: [ ](?:for|of|to|on) (?:[ ][\w.@'-]{{1,30}}+){{1,4}}? )?
        (?: [ ](?:(?:is[ ]|was[ ])?(?:changed|set)[ ]to|is|was) (?:[ ]now)? :? | : ) [ ]
      | [ ]? (?: 是 | 为 | 改[成为] | ： ) [：:]? [ ]? )
    (?: ["“'‘] (?P<quoted> [^\n"”'’]{{3,200}}+ ) ["”'’]
      | `? (?P<bare> (?a: [\w!\#-&*+/=@^~-] | [.,:;?] (?=\w) ){{1,200}}+ ) (?![(\[]) )
"""
_CHOSEN_BY_A_PERSON = r"""(?i)
    (?! (?:sha|base|utf|aes|md|rsa|hs|rs|es)-?\d | argon2 | pbkdf2 | \d+-[a-z]+$ | [a-z]+_\w*$
      | [\w/-]+\.[a-z_]+$ )
    (?=.{6}) (?: (?=.*?[a-z]) .*? (?: \d | [\#$%&*@^!]. ) | \d+$ )
"""


def redact_prose(text: str, secrets: Sequence[str] = ()) -> str:
    """The secrets are redacted whatever they look like."""
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    return compiled(_TOLD).sub(_unless_told, redact(compiled(_SURROGATE).sub("\ufffd", text)))


def redact_whole(field: str, text: str) -> str:
    """For what is to be stored, which must not silently lose its end."""
    redacted = redact_prose(text)
    if redacted.rstrip("\n").endswith(UNEXAMINED) and UNEXAMINED not in text:
        raise UsageError(
            f"`{field}` has too many possible credentials to examine. Send it in parts."
        )
    return redacted


def redact_value(key: str, value: str) -> str:
    """A value such as a password gives itself away only by its key."""
    value, name = redact_prose(value), re.sub(r"\W+", "_", redact_prose(key)).strip("_")
    literal = json.dumps(value.strip().strip("\"'`"), ensure_ascii=False)
    forms = [f"{name} = {literal}"]
    if kind := compiled(_KIND, re.IGNORECASE).search(key):
        forms.append(f"{kind[0]} is {value.strip()}")
    is_secret = any(
        re.search(rf'(?:= "|is ){re.escape(REDACTED)}"?$', redact_prose(f)) for f in forms
    )
    return REDACTED if is_secret and REDACTED not in value else value


def echo(text: str) -> str:
    """A caller's text, fit to be quoted in an error."""
    redacted = redact_prose(text)
    return redacted[:LONGEST_ECHO] + "…" * (len(redacted) > LONGEST_ECHO)


class StreamRedactor:
    """Admits a text that arrives in parts, of which a credential may span several."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self._text = ""
        self._examined = 0
        self._given = ""

    def add(self, part: str, *, is_last: bool = False) -> str:
        """What can be shown now, after all that was given before."""
        self._text += part
        # The whole is examined each time, so a long text is examined less often.
        if not is_last and len(self._text) - self._examined < len(self._text) // 500:
            return ""
        self._examined = len(self._text)
        unfinished = "" if is_last else re.split(r"[^!-~]", self._text[-4096:])[-1]
        held_back = [unfinished] if re.search(r"[\d_=/-]|[:.].|[A-Z]{3}", unfinished) else []
        for secret in () if is_last else self._secrets:
            starts = (secret[:length] for length in range(SHORTEST_HELD_BACK, len(secret)))
            held_back += filter(self._text.endswith, starts)
        redacted = redact_prose(
            self._text.removesuffix(max(held_back, key=len, default="")), self._secrets
        )
        if self._given.startswith(redacted):
            return ""
        given, self._given = self._given, redacted
        if redacted.startswith(given):
            return redacted[len(given) :]
        return redacted[sum(takewhile(bool, map(eq, given, redacted))) :]


def _unless_told(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "bare"
    value, name = match[group], _KINDS.get(match["kind"], match["kind"].lower())
    is_password = name.startswith("pass")
    if group == "bare" and not (
        compiled(_CHOSEN_BY_A_PERSON).match(value) and (is_password or looks_generated(value))
    ):
        return match[0]
    if not is_credential(value, name, suspicion_of(name) or Suspicion.GENERATED):
        return match[0]
    start, end = (at - match.start() for at in match.span(group))
    return match[0][:start] + REDACTED + match[0][end:]
