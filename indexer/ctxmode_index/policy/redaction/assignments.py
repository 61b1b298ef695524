"""Finds the literals that are assigned to names such as `password`, in any language.

The file's language is not known, and would not help with a shell command inside a YAML string. So
an assignment is read as a name, one of a few links, and a quoted or a bare value.
"""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from ctxmode_index.policy.redaction import calls
from ctxmode_index.policy.redaction.prefixes import VENDORS
from ctxmode_index.policy.redaction.values import (
    JUDGED_LENGTH,
    Finder,
    Found,
    Span,
    Suspicion,
    compiled,
    is_credential,
    is_placeholder,
    looks_chosen,
    looks_generated,
    looks_random,
    suspicion_of,
)

LOOK_BEHIND = 120
NEIGHBOURHOOD = 300

_NAME_CHARACTERS = ascii_letters + digits + "_.-"
_GAP = r"[ \t]{0,80}+"
_BREAK = r"\s{0,120}+"
_QUOTE = r"""\\?["'`]"""
_TYPE = r"""(?: \??:[ ]?[\w&] (?: [\w&'.<>|? ] | \[[\w\[\]|,. ]{0,40}\] ){0,40}+
                (?==(?:[ ]|b?["'`]))
              | [ ]{1,20}(?:string|As[ ]String) | \[\w{0,20}\] )"""
_LOOK_UP = rf"""[\w.:]{{0,30}}? (?i:env|config) [\w.]{{0,20}} \( {_BREAK} ["'][\w.]{{1,60}}["'],
                {_BREAK} (?:default[ ]?[=:][ ]?)?"""
_WRAPPER = r"""(?: new[ ] )? (?: Secret\w{0,10}(?:::new)? | String(?:::from)? | \[\]byte | Some
                               | Buffer\.from | bytes | str | Field | crypt
                               | (?:aws|ptr)\.String )?
               \( (?:default=)?"""
# From a keyword, over the rest of its name and the link, to the start of the value.
_ASSIGNMENT = rf"""
    (?P<rest> [\w-]{{1,40}}+ )
    # Most keywords stop here: in prose, an attribute, a call or a list of names.
    (?! [ ] (?!string|or[ ]) [a-z]++ [ ][a-z] | \.(?!unwrap_or|orElse|getOrElse)
      | \( (?!b?{_QUOTE}) | ,[ ] (?!value|default) \w )
    (?: (?P<pair> (?i: (?<=auth) | (?<=creds) | (?<=credentials) )
                  {_QUOTE}? \]? [ ]?(?:=>|[=:])[ ]?
                  (?: array | Pair | listOf )? [(\[{{] {_BREAK} (?= [^()]{{0,200}}? ["'] ) )
      | (?P<field> {_QUOTE}? ,? {_BREAK} {_QUOTE}? value {_QUOTE}? [ ]?[=:] {_GAP}
                 | </key> {_BREAK} <string>
                 | "[ ]\{{ [^{{}}]{{0,200}}? \bdefault {_GAP} = {_GAP} )
      | (?P<fallback> {_QUOTE}? [\])]? {_BREAK}
                      (?: \|\|=? | \?\?=? | \?: | or(?=[ ]) | \.(?:unwrap_or|orElse|getOrElse)\( )
                      {_BREAK} (?={_QUOTE}) (?!.[\w-]{{1,40}}.[ ]in[ ]) )
      | (?P<comparison> {_QUOTE}? \]? {_GAP} [=!]==? {_GAP} (?={_QUOTE}) )
      | {_QUOTE}? \]? {_TYPE}? {_GAP} (?P<operator> := | => | \?= | <- | :- | =(?![=~]) | :(?!:)
                                                | ::(?=[ ]\S{{1,200}}+$) )
        (?: {_BREAK} (?: {_LOOK_UP} | {_WRAPPER} {_BREAK} | \\\n {_GAP} | \[ {_BREAK} )?
            (?= (?:[bBrRuUfL@]|br|rb|r\#)? {_QUOTE} )
          | {_GAP} (?: [|>][-+]?\n {_GAP} )? )
      | (?P<argument> (?: {_QUOTE} | (?<=[A-Z]) ) , {_BREAK}
                      (?P<default>default(?:Value)?[ ]?[=:][ ]?)? (?={_QUOTE}) )
      | (?P<call> \( (?=b?{_QUOTE}) )
      | (?P<element> "? > (?:<!\[CDATA\[)? (?!{_QUOTE}) )
      | (?P<space> [ \t]{{1,80}}+ (?:\d[ ](?=\S))? )  # Cisco puts the cipher's number first
        (?: (?=L?["']) | (?= [^\s]{{1,200}}+ (?: [ \t]*+ (?:$|\#) | [ ][-\\] ) ) )
    )
    (?: (?:[bBrRuUfL@]|br|rb|r\#)? (?P<quote> \"\"\" | ''' | {_QUOTE} ) | (?=[^\s=]) )
"""
_TAKES_NAME_AND_VALUE = r"""(?i)
    (?: env\w* | \.(?:get|set|put|add|fetch|setdefault) | property | define | config | header
      | getordefault ) \( \s* ["']?\Z
  | setopt \( [^()]{1,40} ,[ ]? \Z
"""
_TAKES_CREDENTIAL = r"(?:^|\.)(?:set|with|check)_?[A-Za-z]|\.(?:[pP]assword|secret|api_?[kK]ey)$"
_LONG_VALUE = r"""\s{0,120}+ [^\s"']{20}"""
_EARLIER_NAMES = r"[ \t]*+ (?:(?:local|var)[ ])? (?: [\w.]++ ,[ ]? ){1,6}"  # `user, password = …`
_TABLE_OF_LABELS = r"""(?i) (?: label | message | lang | translation | string ) s? \[ ["'] \Z"""
# What may stand before a directive's name: nginx's and Apache's commands.
_BEFORE_DIRECTIVE = r"""
    [ \t]*+ (?: [\#;][ ]? )?
    (?P<command> (?: \w+_param | \w+_header | SetEnv | RequestHeader[ ]set ) [ \t]+ | set[ ]+\$ )?
"""
_DIRECTIVE_VALUE = r"""(?: "([^"\n]++)" | '([^'\n]++)' | (\S+?) ) ;? [ \t]*+ (?: $ | (?<=\s)\# )"""
_NEIGHBOURING_DIRECTIVE = r"""
    ^[ \t]*+ (?: host | machine | login | account | (?:remote_)?user(?:name)? | address )
    [ \t]++ (?!string\b) [\w.@:-]++ $
"""
_COMMAND = r"(?:\bENV|\bARG|\bsetenv|\bset[ ]-\w+)[ \t]+\Z"


def _find(text: str, _: str, hit: int) -> Found:
    """The credential assigned to the name that has a keyword at offset `hit`."""
    match = compiled(_ASSIGNMENT, re.MULTILINE).match(text, hit)
    if not match:
        return None
    line = text[max(hit - LOOK_BEHIND, 0) : hit].rpartition("\n")[2]
    before = line.rstrip(_NAME_CHARACTERS)
    name = line[len(before) :] + match["rest"]
    suspicion = suspicion_of(name.rpartition(".")[2]) and suspicion_of(name)
    if suspicion is None:
        return None
    if suspicion is Suspicion.RANDOM and not compiled(_LONG_VALUE).match(text, match.end()):
        return None
    if match["pair"]:
        return calls.in_pair(text, match.end("pair"))
    if match["operator"] in ("=", ":=") and compiled(_EARLIER_NAMES).fullmatch(before):
        unpacked = calls.in_tuple(text, match.end("operator"), before.count(","), suspicion)
        if unpacked is not None:
            return unpacked
    if match["comparison"] and "typeof " in before:
        return ()
    if suspicion is Suspicion.CHOSEN and match["call"]:  # the action is being carried out
        suspicion = Suspicion.ANY_LITERAL
    elif suspicion is Suspicion.ANY_LITERAL and compiled(_TABLE_OF_LABELS).search(before):
        suspicion = Suspicion.CHOSEN
    if name.lower().endswith("authorization") and (spans := _after_scheme(text, match.end())):
        return spans
    if match["space"] and (span := _after_directive(match, name, suspicion, before)):
        return [span]
    if not _link_is_certain(match, name, before):
        if not match["quote"]:
            return ()
        suspicion = Suspicion.RANDOM
    if match["quote"]:
        return _quoted(match, name, suspicion, before)
    return _bare(match, name, suspicion, before)


def _after_directive(
    match: re.Match[str], name: str, suspicion: Suspicion, before: str
) -> Span | None:
    """The value of a line such as `password hunter2`, which could also declare a field."""
    text, start = match.string, match.end("space")
    found = compiled(_DIRECTIVE_VALUE, re.MULTILINE).match(text, start, start + JUDGED_LENGTH)
    if not found or not (group := found.lastindex):
        return None
    value, directive = found[group], compiled(_BEFORE_DIRECTIVE).fullmatch(before)
    if not value.isalpha():
        is_likely = (directive or suspicion is Suspicion.ANY_LITERAL) and looks_chosen(value)
    elif directive and not compiled(_TYPE_NAME, re.IGNORECASE).fullmatch(value):
        is_likely = bool(directive["command"]) or _is_near(_NEIGHBOURING_DIRECTIVE, text, start)
    else:
        is_likely = looks_random(value)
    return found.span(group) if is_likely and is_credential(value, name, suspicion) else None


def _link_is_certain(match: re.Match[str], name: str, before: str) -> bool:
    """Tells `getenv("password", "x")` from `("password", "email")`, and the like."""
    if match["argument"] and not match["default"]:
        start = match.end("rest") - len(name)
        pattern = compiled(_TAKES_NAME_AND_VALUE)
        return bool(pattern.search(match.string, max(start - LOOK_BEHIND, 0), start))
    if match["call"]:
        return bool(compiled(_TAKES_CREDENTIAL).search(name))
    if match["element"]:
        return before.endswith(("<", 'name="', 'key="'))
    if match["space"]:  # Gradle and C's macros, then SQL, options and Dockerfiles
        is_sql = name == "PASSWORD" and match["quote"] == "'"
        if match["quote"] and (before.isspace() or before.rstrip().endswith("define")):
            return True
        return is_sql or name.startswith("--") or bool(compiled(_COMMAND).search(before))
    return not before.endswith(("!", "? '", '? "', 'case "', "case '", '== "', "== '"))


def _after_scheme(text: str, start: int) -> list[Span]:
    pattern = r"(?i:bearer|basic|token|bot|api-?key|key|oauth|ssws)[ ]([\w.~+/:-]{3,}=*)(?![\w({])"
    match = compiled(pattern).match(text, start)
    if not match or is_placeholder(match[1][:JUDGED_LENGTH]):
        return []
    stands_for_one = compiled(r"(?i:token|auth\w*|credentials|header)|[A-Z]+_[A-Z_]+")
    return [] if stands_for_one.fullmatch(match[1]) else [match.span(1)]


def _quoted(match: re.Match[str], name: str, suspicion: Suspicion, before: str) -> Iterator[Span]:
    text, quote, start = match.string, match["quote"], match.end()
    if len(quote) == 3 and (space := compiled(_BREAK).match(text, start)):
        start = space.end()
    value = text[start : _literal_end(text, quote, start, start + JUDGED_LENGTH)]
    # In `input("Password: ")` the quote ends a string; in `"token='" + token` the next one does.
    is_inside_string = (before + text[match.start() : match.start("quote")]).count(quote) % 2
    if is_inside_string and not value[:1].isalnum():
        return
    if compiled(r"""["'] [ ]? [+.,)] | [ ]?\+[ ]?[\w.]+[ ]?\+[ ]?$""").match(value):
        return
    if not is_credential(value, name, suspicion):
        return
    is_list = "[" in text[match.end("operator") : start] if match["operator"] else False
    goes_on = _continuation(quote, is_list=is_list)
    while True:
        end = _literal_end(text, quote, start, len(text))
        yield start, end
        if not (joint := goes_on.match(text, end)):
            return
        start = joint.end()


def _continuation(quote: str, *, is_list: bool) -> re.Pattern[str]:
    """From the end of a literal's text to its next line, its next piece or the next in a list."""
    if len(quote) == 3:
        return compiled(rf"\n {_GAP} (?= [\w+/=-]{{4,200}}+ (?:\n|{quote}) )")
    mark = re.escape(quote)
    joint = f",{_BREAK}" if is_list else rf"{_BREAK}\+{_BREAK} | [ ]?\\?\n[ \t]{{1,80}}"
    return compiled(rf"""{mark} (?:{joint}) b?{mark} (?= [^\s'"]{{4,200}}+ {mark} (?![ ]?[:=]) )""")


def _literal_end(text: str, quote: str, start: int, limit: int) -> int:
    """Where the closing quote is, or the end of the line when it is not typed yet."""
    if len(quote) == 1:
        body = rf"(?: [^{quote}\\\n]++ | \\. | {quote}{quote}(?=\w) )*+"
    else:
        body = rf"(?: (?!{re.escape(quote)}) . )*+"
    match = compiled(body).match(text, start, limit)
    return match.end() if match else start


def _bare(match: re.Match[str], name: str, suspicion: Suspicion, before: str) -> Iterator[Span]:
    """An unquoted value, which is a literal in a shell or in YAML, and a variable in a program."""
    text, start = match.string, match.end()
    link = text[match.end("rest") : start]
    is_element = link.endswith(("<string>", "[CDATA[")) or bool(match["element"])
    is_default = before.endswith("${")
    starts_line = not before.strip(" \t-#/;")
    if is_element:
        body = compiled(_ELEMENT_TEXT)
    elif is_default:
        body = compiled(r"(?![?+]) [^\s}]++")
    else:
        body = compiled(_SETTING_TEXT if starts_line else _INLINE_TEXT, re.MULTILINE)
    if not (found := body.match(text, start, start + JUDGED_LENGTH)):
        return
    value, after = found[0], text[found.end() : found.end() + LOOK_BEHIND].partition("\n")[0]

    if len(value) == JUDGED_LENGTH and compiled(r"[\w+/=-]+").fullmatch(value):
        is_literal = suspicion is not Suspicion.RANDOM or looks_random(value)
    elif not is_credential(value, name, suspicion):
        is_literal = False
    elif looks_random(value) or compiled(_NO_NAME).fullmatch(value):
        is_literal = not after.startswith("(")
    elif is_element:
        is_literal = after.startswith(("</", "]]>"))
    elif compiled(_EXPRESSION).search(value):
        is_literal = False
    elif is_default or match["field"] or match["space"]:
        is_literal = not (after.startswith(",") or value == "function")
    elif link == "=" and _is_in_command_or_string(name, before):
        is_literal = not (after.startswith(",") and compiled(_REFERENCE).fullmatch(value))
    elif starts_line and after.strip()[:1] in ("", "#"):
        is_literal = _is_setting(value, link, text, start) and not name.startswith("self.")
    else:
        is_literal = looks_generated(value) and not compiled(_REFERENCE).fullmatch(value)
    if is_literal and (whole := body.match(text, start)):
        yield whole.span()


_ELEMENT_TEXT = r"(?: (?!\]\]>) [^<\n] )++"
_SETTING_TEXT = r"""
    [a-z]{3,20}+ (?: [ ][a-z]{3,20}+ ){3,8} $   # a passphrase
  | (?<=[A-Z]=) [^\s;]++ (?=;(?:[ ]|$))         # the first of several commands
  | [\w+/=%:.-]{15,}+ (?=\\[nr]|\\?["'`])       # the end of the string that it is in
  | \S++
"""
_INLINE_TEXT = r"""(?: [^\s"'`&;,<\\] | &(?![\w.-]{1,40}[=;])(?=\w) )++"""

_NO_NAME = r"(?=(?>.*?\d[A-Za-z]){2}) (?=.*?[A-Za-z\d]{12}) (?!.*?[A-Z][a-z]{4}) [\w+/=.-]{15,}"
_REFERENCE = r"[&*!@$:]? [A-Za-z_]\w*+ (?: (?:\??\.|::|->) [A-Za-z_]\w*+ )*+ [!?]?"
_EXPRESSION = rf"""
    ^{_REFERENCE} (?: [(\[<{{] (?: .*[)\]>}},]:? | ["'].* | [A-Za-z_.]* | .*[)\]]\.\w+ )$
                 | [)\]}}]+:?$ | :$ )
  | ^(?: [(\[{{<`\\/|] | [&*!:@][A-Za-z_]+$ | \$\w+(?:[/.\[]|->) ) | [,;\\]$
"""
_TYPE_NAME = r"""
    (?: \w*(?: Str | String | Text | Type | Field | Token | Secret | Key | Value | Ref )
      | Any | any | bytes | int | bool | boolean | number | [uif](?:8|16|32|64) ) [?!]?
"""
_LINE_OF_CODE = r"""
    ^[ \t]*+ (?: (?:def|class|import|from|return|func|fn|let|const|var|val|local|end) (?:[ ]\w|$)
               | [\w.]++ (?:[ ]=[ ][\w.]++)? \( | \"\"\" )
  | [;{]$ | \):$ | \bself\. | :[ ](?:str|int|bool)$
"""


def _is_in_command_or_string(name: str, before: str) -> bool:
    """`export TOKEN=…`, `--password=…`, `?token=…` and `"host=db password=…"` hold no variables."""
    return (
        name.isupper()
        or name.startswith("-")
        or before.endswith(("?", "&", ";", "export "))
        or before.count('"') % 2 == 1
        or bool(compiled(r"\w=[\w.-]+;?[ ]\Z").search(before))
    )


def _is_setting(value: str, link: str, text: str, start: int) -> bool:
    """Tells YAML's and INI's `password = hunter2` from the same line in a program."""
    if " " not in value and not compiled(_REFERENCE).fullmatch(value):
        return True
    if compiled(_TYPE_NAME).fullmatch(value):
        return False
    if value.isalnum() and looks_generated(value):
        return True
    reads_as_variable = link.endswith("= ") and compiled(r"\D*[_.]\D*").fullmatch(value)
    return not (reads_as_variable or _is_near(_LINE_OF_CODE, text, start))


def _is_near(line: str, text: str, offset: int) -> bool:
    around = text[max(offset - NEIGHBOURHOOD, 0) : offset + NEIGHBOURHOOD]
    return bool(compiled(line, re.MULTILINE).search(around))


_KEYWORDS = ["pass", "pw", "secret", "token", "key", "auth", "cred", "psk", *VENDORS]
FINDERS: dict[str, Finder] = dict.fromkeys(_KEYWORDS, _find)
