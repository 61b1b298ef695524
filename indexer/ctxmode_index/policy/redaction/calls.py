"""Finds the passwords that are passed by position, to well-known calls or in a pair."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from string import ascii_letters, digits

from ctxmode_index.policy.redaction.values import (
    Finder,
    Found,
    Span,
    Suspicion,
    compiled,
    is_credential,
    words_of,
)

LOOK_BEHIND = 60
MOST_ARGUMENTS = 7
LONGEST_ARGUMENT = 500

# How a call's name ends, by the position of its password. Case and underscores do not count, and
# the longest match wins: `auth` covers `SetBasicAuth` and `basic_auth`, but not `smtp.PlainAuth`.
_CALLS = {
    0: """redis.auth jedis.auth red.auth password_hash password_verify make_password bcrypt.hash
        bcrypt.hashSync hashpw hash_password encoder.encode Hash.make""",
    1: """login logon sign_in LoginAsync authenticate AuthenticateAsync auth basic_authentication
        httpBasic auth.basic Credentials.basic AuthTokens.basic Credential Credentials
        Credentials.new Credentials.create CredentialsProvider AuthProvider UserPassword
        PasswordAuthentication PasswordAuthenticationToken PasswordToken auth_password
        AuthenticationInterceptor BasicAuthenticator userauth_password EmailAndPassword
        username_pw_set simple_bind simple_bind_s ldap.bind WiFi.begin WiFi.softAP oci_connect
        Oracle.connect oracledb.connect jwt.sign jwt.verify jwt.encode jwt.decode createHmac""",
    2: """getConnection pymysql.connect MySQLdb.connect mysql_connect mysqli mysqli_connect
        real_connect pymssql.connect mssql_connect DBI.connect odbc_connect db2_connect env.connect
        Mysql.new PDO Sequelize Database.forURL DriverManagerDataSource ldap_bind ftp_login FTP
        FTP_TLS FTP.open FTP.new imap_open ssh2_auth_password smtp.PlainAuth objects.create_user
        create_superuser mosquitto_username_pw_set createCredential ClientSecretCredential
        libssh2_userauth_password""",
    3: "mysql_real_connect mysqli_real_connect add_password",
    4: "SMTP.start",
    6: "PQsetdbLogin",
}
# Each library has its own order for these, so only a value that looks like a password counts.
_ANY_POSITION = """connect pconnect ConnectAsync Connection ConnectionInfo bind Client SMTP Redis
    DataSource NewDialer X509Certificate2 keyStore.load create_user"""

_STRING = r"""(?: "(?:[^"\\\n]|\\.){0,200}+" | '(?:[^'\\\n]|\\.){0,200}+' | `[^`\n]{0,200}+` )"""
_FLAT = rf"""(?: {_STRING} | [^"'`()\[\]{{}};] )"""
_GROUP = rf"[(\[{{] (?: {_FLAT} | [(\[{{] {_FLAT}{{0,100}}+ [)\]}}] ){{0,200}}+ [)\]}}]"
_ARGUMENT = rf"""
    \s{{0,120}}+
    (?: (?P<wrapped> (?: Some | String::from | \[\]byte | Secret\w{{0,6}} ) \( )?
        [bruLN@]? (?P<literal> {_STRING} ) (?: \.\w{{1,20}}\(\) )? (?(wrapped)\))
        (?= [ ]?[\#;\n] | \s{{0,120}}+ [,)\]}}] | \Z )
      | (?: {_GROUP} | (?![,\n]) {_FLAT} ){{1,120}}+ )
    (?P<more> [ ]?, )?
"""
_CALLEE_CHARACTERS = ascii_letters + digits + "_.:->"
_HAS_LITERAL = r"""(?: [^"'`;)]{1,200}+ | \)(?=[,).]) ){0,8}+ ["'`]"""
_NAMED = r"\s*+ \w++ [ ]? (?: =[^=] | :[ ] )"
# What lists of middleware, schemes and fields hold.
_NO_PASSWORD = r"""(?i)
    web | api | jwt | basic | bearer | digest | session | cookie | token | oauth2? | local | guest
  | verified | sanctum | email | username | login | logout | register | pass | pwd | utf-?8
  | [hre]s(?:256|384|512) | md5 | sha-?\d+ | hex | base64\w* | anonymous@?
  | \w+@\w+\.\w+ | (?:cn|uid)=.*
"""


def literals(text: str, start: int) -> Iterator[Span | None]:
    """For each positional argument from `start` on, the span of its text if it is a literal."""
    pattern = compiled(_ARGUMENT)
    while not compiled(_NAMED).match(text, start, start + LOOK_BEHIND) and (
        match := pattern.match(text, start, start + LONGEST_ARGUMENT)
    ):
        yield (match.start("literal") + 1, match.end("literal") - 1) if match["literal"] else None
        if not match["more"]:
            return
        start = match.end()


def passwords(text: str, spans: list[Span | None], suspicion: Suspicion) -> list[Span]:
    """Those of some arguments that can be a password."""
    return [
        span
        for span in spans
        if span
        and not compiled(_NO_PASSWORD).fullmatch(text, *span)
        and is_credential(text[slice(*span)], "password", suspicion)
    ]


def in_pair(text: str, start: int) -> list[Span]:
    """The password of `("user", "password")`. Guzzle puts the scheme third."""
    found = list(islice(literals(text, start), 4))
    schemes = {text[slice(*span)] for span in found[2:] if span}
    is_pair = len(found) in (2, 3) and schemes <= {"basic", "digest", "ntlm"}
    return passwords(text, found[1:2], Suspicion.ANY_LITERAL) if is_pair else []


def in_tuple(text: str, start: int, position: int, suspicion: Suspicion) -> list[Span] | None:
    """The password among some values, which may be in brackets; None if there are too few."""
    start += 2 * text.startswith(" (", start)
    value = list(islice(literals(text, start), position, position + 1))
    return passwords(text, value, suspicion) if value else None


def _in_call(text: str, keyword: str, hit: int) -> Found:
    opening = hit + len(keyword.rstrip("( '\""))
    if not compiled(_HAS_LITERAL).match(text, opening):
        return None
    callee = text[max(opening - LOOK_BEHIND, 0) : opening]
    callee = callee[len(callee.rstrip(_CALLEE_CHARACTERS)) :]
    name = _known_name(callee)
    if not name or (keyword[-1] != "(" and "." not in callee):
        return None
    arguments = list(islice(literals(text, opening + 1), MOST_ARGUMENTS))
    if (position := _POSITIONS[name]) is None:
        return passwords(text, arguments[1:], Suspicion.CHOSEN)
    if len(arguments) == 1 and name == "auth":  # Redis has no user
        return passwords(text, arguments, Suspicion.CHOSEN)
    # A call such as `login` may also take a host or a connection first.
    later = arguments[2:] if position == 1 else []
    found = passwords(text, arguments[position : position + 1], Suspicion.ANY_LITERAL)
    return found + passwords(text, later, Suspicion.CHOSEN)


@lru_cache(maxsize=4096)
def _known_name(callee: str) -> str | None:
    starts = compiled(r"(?<![A-Za-z])[a-z] | (?<![A-Z])[A-Z] | [A-Z][a-z]").finditer(callee)
    endings = (_normalized(callee[each.start() :]) for each in starts)
    return next((name for name in endings if name in _POSITIONS), None)


def _normalized(name: str) -> str:
    return compiled(r":+|->").sub(".", name).replace("_", "").lower()


def _keywords(name: str) -> list[str]:
    """Its last word, or its last two in every spelling if the last is common."""
    words = words_of(name)
    if len(words) == 1 or words[-1] not in _COMMON:
        return [f"{words[-1]}("]
    return [f"{words[-2]}{joint}{words[-1]}(" for joint in ("", "_", ".", "::", "->")]


_POSITIONS: dict[str, int | None] = {
    **{_normalized(name): position for position, names in _CALLS.items() for name in names.split()},
    **dict.fromkeys(map(_normalized, _ANY_POSITION.split())),
}
_COMMON = frozenset(
    """new create set open start begin info for in s ap url encode decode async sync token user
    hash make source sign verify provider load 2""".split()  # noqa: SIM905
)
_COMMANDS = ("login", "auth", "authenticate")  # which Ruby calls without brackets
_WITHOUT_BRACKETS = [f"{name} {quote}" for name in _COMMANDS for quote in "'\""]
_NAMES = " ".join([*_CALLS.values(), _ANY_POSITION]).split()
_KEYWORDS = [keyword for name in _NAMES for keyword in _keywords(name)]
FINDERS: dict[str, Finder] = dict.fromkeys(_KEYWORDS + _WITHOUT_BRACKETS, _in_call)
