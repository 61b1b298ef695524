"""Finds the passwords in servers' configuration, and in the options of commands.

Neither puts a sign between a name and its value, so each form has a pattern of its own.
"""

import re
from functools import partial

from ctxmode_index.policy.redaction.values import (
    Finder,
    Found,
    Suspicion,
    compiled,
    is_credential,
)

LOOK_BEHIND = 120

_VALUE = r"""(?: " ([^"\n]{1,200}+) " | ' ([^'\n]{1,200}+) ' | (?![-"'`}]) ([^\s"'`]{1,200}?)
                 (?= ;?(?:\s|\Z) | \\n | ["'`] ) )"""
_LAST_VALUE = rf"""{_VALUE} (?= ;? [ \t]{{0,80}}+ (?: [\#\n"'`,\]\\] | --?\w | \Z ) )"""
_GAP = r"[ \t]{1,80}+"
_USER = r"""["']? [\w.@\\-]{1,60}+"""
_OPTIONS = r"(?: (?:[^\n|;&]|\\\n){0,200}? [ ] )??"

# Keywords, between bars, and a pattern that follows them and captures a password.
_FOLLOWING = {
    # Redis, OpenLDAP, keepalived, nginx, ifupdown, HAProxy and Net-SNMP
    "requirepass|masterauth|key-file-pass|sentinel-pass": rf"""(?:{_GAP}|",[ ]?) {_LAST_VALUE}""",
    "rootpw|bindpw|auth_pass|secure_link_secret|wpa-psk": rf"{_GAP} {_LAST_VALUE}",
    "insecure-password": rf"{_GAP} (?!<) {_VALUE}",
    "rocommunity|rwcommunity": rf"6? {_GAP} (?!public\b) {_VALUE}",
    "auth-pass": rf"{_GAP} [\w.-]{{1,60}}+ {_GAP} (?!\() {_LAST_VALUE}",
    "user |SETUSER |setuser ": rf"[\w.-]{{1,60}}+ [ ]o(?:n|ff) [^\n>]{{0,120}}[ ]> {_VALUE}",
    "stats auth": rf"{_GAP} {_USER} : {_VALUE}",
    ": PSK|: EAP|: XAUTH": rf"""{_GAP} (?=") {_VALUE}""",  # strongSwan
    "]:25 |]:465 |]:587 ": rf"[ \t]{{0,80}}+ {_USER} : {_LAST_VALUE}",  # Postfix
    ":5432:": rf"[\w*-]{{1,60}}+ : [\w*.@-]{{1,60}}+ : {_LAST_VALUE}",  # libpq
    "{PLAIN}|{CLEARTEXT}": r"""([^\s:"']{1,200}+)""",  # Dovecot
    "sshpass": rf"[ ]-p[ ]? {_VALUE}",
    "redis-cli|valkey-cli": rf"[ ] {_OPTIONS} (?:-a|--pass|AUTH|auth) [ ] {_VALUE}",
    "ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd": (
        rf"[ ] {_OPTIONS} -x?w [ ] {_VALUE}"
    ),
    "mosquitto_pub|mosquitto_sub|sqlcmd|ipmitool": rf"[ ] {_OPTIONS} -P [ ]? {_VALUE}",
    "mongo |mongosh |mongodump |mongorestore |docker login |podman login |az login ": (
        rf"{_OPTIONS} -p [ ] {_VALUE}"
    ),
    "htpasswd|mosquitto_passwd": (
        rf"[ ] (?:-c[ ])? -\w{{0,3}}b\w{{0,3}} [ ] (?:[^\s|>]{{1,100}}+[ ]){{1,3}} {_LAST_VALUE}"
    ),
    "rabbitmqctl": rf"[ ] (?:add_user|change_password) [ ] \S{{1,60}}+ [ ] {_VALUE}",
    "smbclient": rf"[ ] {_OPTIONS} -U [ ]? {_USER} % {_VALUE}",
    "lftp": rf"[ ] {_OPTIONS} -u [ ] {_USER} , {_VALUE}",
    "btoa(": rf"{_USER} : {_VALUE}",
    "cache_peer": rf"[ ] {_OPTIONS} login= {_USER} : {_VALUE}",  # Squid
    "sqlplus": rf"[ ] (?:-\w[ ])? {_USER} / ([^\s@\"']{{1,100}}+)",
    "-passin|-passout|-pass|-password": rf"[ ] pass: {_VALUE}",  # OpenSSL
    "-storepass|-keypass|-srcstorepass|-deststorepass": rf"[ ] {_VALUE}",  # keytool
}
# Keywords, and patterns for the line before them and for what follows them.
_WITHIN_LINE = {
    " password ": (  # .netrc, fetchmail and HAProxy
        r"""\W* (?: machine[ ].*[ ]login | (?:poll[ ].*[ ])? user(?:name)? ) [ ]+ [^\s,]+
            (?:[ ]there)? (?:[ ]with)? [ ]*""",
        rf"(?= [\"'] | \S*\d | \S+ (?:$|\n|[ ](?:is|groups|ssl|options)\b) ) {_VALUE}",
    ),
    '" "': (  # PgBouncer
        r""" "[\w.@-]{1,60}""",
        r"""( (?=[^\s"]*\d) (?=[^\s"]*[A-Za-z]) [^\s"]{6,200}+ (?<!\\n) ) " (?=\n|\Z)""",
    ),
}
_BEFORE_CHPASSWD = rf"""echo [ ] {_USER} : ([^\s"']{{1,100}}+) ["']? [ ]?\|[ ]? (?:sudo[ ])? \Z"""


def _following(pattern: str, text: str, keyword: str, hit: int) -> Found:
    if keyword[0].isalpha() and text[hit - 1 : hit].isalnum():
        return None
    match = compiled(pattern).match(text, hit + len(keyword))
    return match and _if_password(match)


def _within_line(before: str, after: str, text: str, keyword: str, hit: int) -> Found:
    if not (match := compiled(after).match(text, hit + len(keyword))):
        return None
    line = text[max(hit - LOOK_BEHIND, 0) : hit].rpartition("\n")[2]
    return _if_password(match) if compiled(before).fullmatch(line) else ()


def _before_chpasswd(text: str, _: str, hit: int) -> Found:
    match = compiled(_BEFORE_CHPASSWD).search(text, max(hit - LOOK_BEHIND, 0), hit)
    return _if_password(match) if match else ()


def _if_password(match: re.Match[str]) -> Found:
    group = match.lastindex or 0
    is_password = is_credential(match[group], "password", Suspicion.ANY_LITERAL)
    return [match.span(group)] if is_password else ()


FINDERS: dict[str, Finder] = {
    **{k: partial(_following, each) for some, each in _FOLLOWING.items() for k in some.split("|")},
    **{keyword: partial(_within_line, *patterns) for keyword, patterns in _WITHIN_LINE.items()},
    "chpasswd": _before_chpasswd,
}
