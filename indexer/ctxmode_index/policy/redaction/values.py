"""Judges whether a name is a credential's, and whether a value can be one."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache, lru_cache

from ctxmode_index.policy.redaction.prefixes import VENDORS
from ctxmode_index.policy.redaction.vocabulary import (
    ACTIONS,
    FIELD_WORDS,
    LOGIN_WORDS,
    PASSWORD_IN_TRANSLATION,
    RULES,
)

REDACTED = "[REDACTED]"
JUDGED_LENGTH = 200  # a value is judged by its start, which bounds the work

Span = tuple[int, int]
Found = Iterable[Span] | None  # None if a glance was enough to tell that there is nothing
Finder = Callable[[str, str, int], Found]  # takes a text, a keyword, and its offset in the text


class Suspicion(Enum):
    """What a value must look like to be redacted, given the name that it is assigned to."""

    ANY_LITERAL = auto()  # `password`, `api_key`: people choose these, so a plain word counts
    CHOSEN = auto()  # `reset_password`: mostly an action or a label, so a word does not
    GENERATED = auto()  # `token`, `STRIPE_KEY`: lexers have tokens too
    LONG = auto()  # `datadog`, `SENTRY_API`: a key is one of many things that they may hold
    RANDOM = auto()  # `key`, `token_type`: not even hashes and UUIDs count


@cache
def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A verbose pattern, compiled on first use: most files need few of them."""
    return re.compile(pattern, re.VERBOSE | flags)


@lru_cache(maxsize=4096)
def suspicion_of(name: str) -> Suspicion | None:
    """How readily a value assigned to `name` is taken for a credential, if at all."""
    spelled = "_".join(words_of(name))
    if compiled(_NEVER_SECRET_NAME).search(spelled):
        return None
    is_abbreviated = name.isupper() and spelled.endswith(("_pass", "_pwd", "_pw"))
    if is_abbreviated or compiled(_SECRET_NAME).search(spelled):
        is_action = compiled(_ACTION_NAME).search(spelled)
        return Suspicion.CHOSEN if is_action else Suspicion.ANY_LITERAL
    if compiled(_TOKEN_NAME).search(spelled):
        return Suspicion.GENERATED
    if spelled.endswith("_key") and not compiled(_LOOKUP_KEY_NAME).search(spelled):
        return Suspicion.GENERATED
    if compiled(_VENDOR_NAME).search(spelled.replace("_", "")):
        return Suspicion.LONG
    return Suspicion.RANDOM if compiled(_RELATED_NAME).search(spelled) else None


def is_credential(value: str, name: str, suspicion: Suspicion) -> bool:
    """Whether the literal `value`, assigned to `name`, is to be redacted."""
    value = value[:JUDGED_LENGTH]
    if (start := compiled(_KEY_AND_MORE).match(value)) and is_credential(start[0], name, suspicion):
        return True
    if suspicion is Suspicion.RANDOM:
        return looks_random(value)
    if suspicion is Suspicion.LONG:
        return looks_random(value) or (
            bool(compiled(_KEY_TEXT).match(value)) and looks_generated(value)
        )
    if suspicion is Suspicion.GENERATED:
        return _looks_like_token(value, name.lower()) and not is_placeholder(value)
    if suspicion is Suspicion.CHOSEN and not looks_chosen(value):
        return False
    return not (
        is_placeholder(value) or _is_label(value) or _is_rule(value) or _is_name(value, name)
    )


def is_placeholder(value: str) -> bool:
    """Whether `value` stands for a credential, or says where one is kept."""
    if compiled(_REFERENCE).match(value):
        return True
    found = compiled(_PLACEHOLDER).match(value) or compiled(_PLACEHOLDER_MARK).search(value)
    return bool(found) and not looks_random(value)


def looks_chosen(value: str) -> bool:
    """Whether `value` mixes letters with digits or symbols as a password does, and no name."""
    is_mixed = compiled(_MIXED).fullmatch(value) and not compiled(_TECHNICAL).fullmatch(value)
    return bool(is_mixed) or looks_random(value)


def looks_generated(value: str) -> bool:
    """Whether `value` is unlike any name or word, though it may be a hash or a UUID."""
    value = value[:JUDGED_LENGTH]
    if len(value) < _SHORTEST_GENERATED or not compiled(_TOKEN_TEXT, re.ASCII).fullmatch(value):
        return False
    return _is_jumbled(value) or bool(
        compiled(r"[A-Za-z]").search(value) and compiled(_UNLIKE_WORDS).search(value)
    )


def looks_random(value: str) -> bool:
    """Whether `value` is long, and switches between cases and digits as no name does."""
    if len(value) < _SHORTEST_RANDOM:
        return False
    if compiled(_SYMBOL_SOUP, re.ASCII).fullmatch(value):
        return True
    is_encoded = compiled(r"(?:base64:)?[\w.+/=-]+", re.ASCII).fullmatch(value)
    return bool(is_encoded) and _is_jumbled(value)


def _is_jumbled(value: str) -> bool:
    if len(value) < _SHORTEST_JUMBLED or value.islower() or value.isupper():
        return False
    switches = len(compiled(r"[a-z](?=[A-Z\d]) | \d(?=[A-Za-z]) | [A-Z](?=\d)").findall(value))
    in_words = sum(map(len, compiled(r"[A-Za-z][a-z]{2,}").findall(value)))
    return switches > _LEAST_SWITCHES * len(value) and in_words < _MOST_IN_WORDS * len(value)


_SHORTEST_GENERATED = 8
_SHORTEST_JUMBLED = 12
_SHORTEST_RANDOM = 20
_LEAST_SWITCHES = 0.15  # of case or to digits, for each character
_MOST_IN_WORDS = 0.7
_TOKEN_TEXT = r"[\w.~+/=:|!@\#$%^&*()-]+"
# What password managers and Django generate. The symbols asked for are rare in expressions.
_SYMBOL_SOUP = r"(?=.*[@\#^!%]) (?=(?>.*?(?:\d[A-Za-z]|[A-Za-z]\d)){4}) [\w!@\#$%^&*()+=-]+"
_UNLIKE_WORDS = r"""
    \d[A-Za-z]{1,12}\d | \d{3}(?<!256|384|512) | [a-z]\d\d$(?<!16|32|64) | [A-Za-z]\d\d?[!@\#$]
  | [a-z]{24} | [A-Z]{24}
"""

_MIXED = r"""(?=.*?[A-Za-z]) (?= .*?\d | .*?[A-Za-z][!@\#$%^&*]. ) (?!.*</) [^\s"'`]{6,}"""
# Algorithms, types, hosts, paths, events and numbered names.
_TECHNICAL = r"""(?i)
    \W{0,3} (?: sha | md | utf | base | aes | rsa | argon | pbkdf | oauth | https? | tlsv? | ipv
              | u?int | float | n?varchar | [hre]s | ec | tcp | udp | latin | x | sqlite | db )
    [-_]?\d.{0,8}
  | \W{0,3} [\w-]+ (?: (?: \.|:+|/+|@(?=[\w-]+\.) ) [\w-]+ )+ /? | [\w.]+ [(\[<] .* [)\]>] ,?
  | (?-i: [a-z]+ (?: [_-][a-z]+\d? )+ (?:[_-]\d\d?)? ) | [*&\[].* | .*[,:.]
"""

_QUALIFIERS = r"""
    (?:_(?: \d+ | v | value | str | string | text | plain | raw | bytes | hex | b | base | default
          | prod | production | live | staging | dev | test | local | old | new
          | fallbacks? ))* $
"""
_SECRET_NAME = rf"""
    (?: pass_?(?:word|wd|phrase|code) | secret | ^pass | ^pwd
      | (?:^|_) (?: db | user | admin | root | smtp | mail | ftp | ssh | sql | mysql | redis
                  | key | store | proxy | auth | login | bind | dn | ldap | imap | mqtt | wifi
                  | require ) _? (?:pass|pwd|pw)
      | (?:^|_) (?: psk | security_credentials | authtok )
      | (?: api | secret | access | private | signing | encryption | master | auth | account
          | license | subscription | hmac | jwt | aes ) _?key
      | (?: api | access | auth | refresh | bearer | secret | private | bot | github | gitlab
          | slack | npm | admin | service | webhook | vault | deploy ) _?token
    ) {_QUALIFIERS}
"""
_ACTION_NAME = rf"""
    (?:^|_) (?: {"|".join(ACTIONS)} ) (?:_(?:user|new|my|your))? _(?: password | access_token )$
  | ^(?: param | column | field | header | extra | pref | attr ) _ (?: password | api_key )$
  | ^(?: rotate | regenerate | revoke | set | get ) _ (?: secret | api_key )$
"""
_TOKEN_NAME = rf"""
    (?: token | credentials? | (?:^|_)(?:auth|authorization|creds|pwd|pw|pass) | client_key_data
      | (?:password|secret|api_?key)s
    ) {_QUALIFIERS}
    | (?:^|_) (?: password | passwd | secret | api_?key ) _
"""
_VENDOR_NAME = f"(?:{'|'.join(VENDORS)}) (?:api|pat|login|app|admin|access|private|key|com)* $"
_KEY_TEXT = r"(?!%) (?=[\w+/=%:.-]{15}) [\w+/=%:.-]*? [A-Za-z0-9]{8}"
# Before a line end's escape, a stray space, or a quote of another kind.
_KEY_AND_MORE = (
    r"""(?=[^\s\d]*+\d) [\w+/=%:.-]{15,}+ (?= (?: \\[nr] | \\?["'`] | [;\s] ){1,4} $ )"""
)
_RELATED_NAME = r"(?:^|_)(?:token|keys?)(?:_|$)"
_LOOKUP_KEY_NAME = r"""
    (?: cache | primary | foreign | sort | partition | row | object | idempotency | hash | map
      | index | lookup | storage | unique | group | routing | file | item | session | gpg ) _key
"""
_NEVER_SECRET_NAME = r"""
    (?:^|_) (?: public | pub | publishable | site ) _?key
  | _(?: id | name | path | file | url | uri | hash | digest | sha | fingerprint | at ) (?:_\d+)? $
  | ^(?: is | has | show | hide | use | allow | enable | forgot | invalid | missing | existing
       | label | error | msg | no_ask ) _
"""
# Where a credential is kept: a variable, a secret manager's path, a template's parameter.
_REFERENCE = r"""
    (?: os\.environ | (?:process|import\.meta)\.env | (?i:env) | var | local | data | module
      | secrets | settings | config | vault ) [./] (?: [A-Z][A-Z\d_]+ | [a-z]+[._][a-z\d_.]+ )$
  | (?: os\.environ | process\.env | ENV | \$_ENV | \$ENV | \$__\w+ | (?i:(?:get)?env) ) [\[({/.]
    ["']? [A-Z/]
  | (?i: (?:aws|gcp|azure)?[-_]? (?: ssm | sm | kms | secrets?[-_]?manager | key[-_]?vault | vault
                                   | secret[-_]?ref | keyring | keychain | env | file | exec | cmd )
    ) :+ [\w/.-]
  | @Microsoft\.KeyVault\( | projects/[\w-]+/secrets/ | (?:secrets?|kv)/[a-z][\w-]*[/\#]
  | %env\( | %[a-z_]+(?:\.\w+)+%$ | %\{[\w-]+[}:] | \{(?:env|file|vault)[.:] | \(\([\w./-]+\)\)$
  | urn: | (?:errors?|labels?|messages?|validation)\.[A-Za-z_.]+$
  | @@\w+@@$ | \$\[[\w. ]+\]$ | \$[a-z]+(?:_[a-z]+)+\d?$ | \$[a-z_]+\[\w+\]
"""
# A placeholder is told by its start, by its end, or by a mark anywhere in it.
_PLACEHOLDER = r"""
    [\W_]{0,5}$ | (\W)\1+$ | .{0,2}$ | [xX*.-]+$
  | \$(?: [A-Z_][A-Z\d_]* | [a-z_]+ | [a-z]+(?:[A-Z][a-z]+)+ | env:\w+ | \d )$ | \$\(
  | <.*>$ | \[[\w -]+\]$ | %\w+%$ | @\w+@$ | __\w+__$
  | (?i: your | insert | enter | replace | put ) [ _-]
  | (?i: redacted | none | null | nil | true | false | yes | off | undefined | string | str
       | required | optional | include | omit | todo | n/a | hidden | text | unset
       | options? | flags? | arguments? | \\[ef][\da-f]{3} )$
  | [a-z][a-z\d+]*:// | arn: | ENC[\[(] | ~/ | \.\.?/
  | /[a-z][\w.-]*(?:/|$) | 0x[0-9A-Fa-f]{1,16}$ | \d+(?:\.\d+)+-?$
  | (?s:.*+) (?i: (?<=[ _-]here) | (?<=placeholder) )
  | (?s:.*+) (?: (?<=\.pem|\.key|\.txt|\.yml) | (?<=\.json|\.html|\.yaml) )
"""
_PLACEHOLDER_MARK = r"""
    \.\.\. | … | \*\*\* | _[xX]{3,}$ | -[xX]{3,}$ | -----BEGIN
  | \$\{[\w{ ] | \{\{[ .\w$-] | \{%[ -] | \#\{\w | <%= | <\?(?:php|=) | \\\(\w+\)
  | \{ (?<![^\s:=_/-]\{) (?! (?:S?SHA\d*|S?MD5|CRYPT) \}\S ) [\w.$\[\]()'"!:]*\} | \{[a-z_.]+\}$
  | %\(\w+\)[sr] | % (?<![^\s:="']%) [svqdLI]\b
"""
_MESSAGE_WORD = r"""(?i)
    \b(?: the | your | must | not | required | invalid | enter | please | of | to | for | or | and
        | least | select | too )\b
"""
_RULE = rf"""(?: {RULES} ) (?: [:=] [^|]{{1,60}}+ | \( [^|()]{{0,60}}+ \) )?"""
_RULES = rf"""(?i)
    {_RULE} (?: [|,;\ ][ ]? {_RULE} )* [?!]?
  | (?: [^|]+ \| )* (?: required | nullable | sometimes | (?:min|max):\d+ ) (?: \| [^|]+ )*
  | /? \^ (?: \(\?[=!] | \[\w-\w | \.\{{\d | \\[wdS] ) .* | \(\?=\.\* .*   # a regular expression
  | \d+ / \d*[smhd][a-z]* (?: [/,] .* )?   # a rate
"""


def _looks_like_token(value: str, name: str) -> bool:
    if name.endswith("key") and not compiled(r"[A-Za-z0-9]{12}").search(value):
        return looks_random(value)  # rather than a path, a version or a date
    is_passphrase = compiled(r"[a-z]{3,}(?:-[a-z]{3,}){2,} | [\w -]+secret[\w -]*").fullmatch(value)
    return looks_generated(value) or bool(is_passphrase and name.endswith("token"))


def _is_label(value: str) -> bool:
    """Whether `value` is written for people: "Mot de passe", "is too short", "密码"."""
    has_digits = bool(compiled(r"\d").search(value))
    is_accented_word = value.islower() and value[0].isascii() and value.isalpha()
    if not (value.isascii() or has_digits or is_accented_word):
        return True
    if len(compiled(r"[\u3040-\u9fff\uac00-\ud7af]").findall(value)) > 2:  # "密码至少8位"
        return True
    if " " not in value:
        label = compiled(
            rf"(?i: {PASSWORD_IN_TRANSLATION} | confirm | repeat ) [:?*]? | API-[a-z]+"
        )
        return not (value.islower() and value.isascii()) and bool(label.fullmatch(value))
    if value != value.strip() or value.endswith((".", ":", "?")):
        return True
    if compiled(_MESSAGE_WORD).search(value):
        return True
    is_sentence = value[0].isupper() and not value.istitle()
    if has_digits:  # "Mindestens 8 Zeichen"
        return bool(compiled(r"(?:\D+[ (])? \d\d?(?:\+|-\d+)? [ ] [^\W\d]{4}\D*").fullmatch(value))
    field = rf"(?i: \b(?:passphrase|token|key)s?\b | {PASSWORD_IN_TRANSLATION} ) | Secret"
    return is_sentence or bool(compiled(field).search(value))


def _is_rule(value: str) -> bool:
    """Whether `value` validates, casts or types a field: "required|min:12", "hashed"."""
    return bool(compiled(_RULES).fullmatch(value))


def _is_name(value: str, name: str) -> bool:
    """Whether `value` names a field, an action, a route or a variable: "auth/RESET_PASSWORD"."""
    if not compiled(r"""[A-Za-z_.:\#@/\[\]='"-]+ [12]?""").fullmatch(value):
        return False
    if value[-1].isdigit():
        return name.lower().endswith(value.lower())
    if value.isalpha() and value.islower():  # one word, as most are
        return name.lower().endswith(value) and words_of(name)[-1] == value
    words, name_words = set(words_of(value)), words_of(name)
    has_last_word = name_words[-1] in words
    # "session-secret" is a likely secret, where "login-password" is a likely field.
    related = FIELD_WORDS if "secret" in words else [*LOGIN_WORDS, *ACTIONS]
    if has_last_word and words <= {*name_words, *related, *FIELD_WORDS}:
        return True
    is_constant = value.isupper() and "_" in value
    is_qualified = is_constant or compiled(r"\w(?:[./\[]|::)\w | ^[\#.:][a-z] | ^[Xx]-\w+-").search(
        value
    )
    return bool(is_qualified) and (has_last_word or suspicion_of(value) is not None)


def words_of(name: str) -> list[str]:
    """The words of an identifier, in lower case."""
    return [word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(name)]
