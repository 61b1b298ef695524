"""Finds the credentials that fill a block: private keys, and Kubernetes' secrets."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from ctxmode_index.policy.redaction.values import (
    Finder,
    Found,
    Span,
    compiled,
    looks_generated,
    looks_random,
)

LONGEST_KEY = 16_384  # characters: an RSA key of 16,384 bits has 13,000
LONGEST_GAP = 200  # between two lines of a key that someone is editing
NEIGHBOURHOOD = 1000

# How a key's body begins in base64, and how many characters come before that.
_OPENINGS = {"IBAAK": 6, "IBADAN": 6} | dict.fromkeys(
    ["MHcCAQEE", "MIGkAgEBBD", "MIHcAgEBBE", "MIGHAgEAMB", "MC4CAQAwBQYDK2V", "b3BlbnNzaC1rZXktdj"],
    0,
)
_HEADER = r"BEGIN [A-Z0-9 _-]{0,100}? PRIVATE[ ]KEY (?:[ ]BLOCK)? [ ]?-{0,5}"
_LINE = r"""
    (?P<glue>
        (?: \\{1,4}[nrt] | &\#\w{2,3}; | <br[ ]?/?>
          | (?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+
          | [\w.]{1,20}+ (?: \((?=["']) | [ ]?\+=[ ]? ) | \b[bru](?=["']) | echo[ ]
          | [+/]{1,3}+ (?![A-Za-z0-9])
          | -(?!---) | … | [ \t]++ | [\n"'`,;.)\\\#*>|&]
        ){0,40}+
    )
    (?: (?P<end> -{4,5}[ ]?END ) | (?P<line> (?:[A-Za-z0-9+/=] | \\/)++ ) )
"""
_SHORTEST_FULL_LINE = 32
_BASE64_LINE = (
    r"(?<!\\) (?: [A-Za-z0-9+/]{32,}+ ={0,2} | [A-Za-z0-9+/]{8,31}+ ={0,2} (?=\W{0,20}\Z) )"
)
_NEXT_BASE64_LINE = (
    rf"(?s: (?!----). ){{0,{LONGEST_GAP}}}? (?<!\\) ([A-Za-z0-9+/]{{32,}}+ ={{0,2}})"
)
_SECRET_DATA = r"(?m) ^([ ]{0,4}) (?:data|stringData): [ ]*+ (?: \n+ \1 [ \t] .*+ )++"
_SECRET_KIND = r"""(?m) ^[ -]{0,4} kind: [ ]* ["']? Secret ["']? [ ]*$"""
_SECRET_VALUE = r"""(?m) ^[ \t]++ (?: [\w.-]++ :(?:[ ]++|$) )?+ ["']?+
                    (?! [\#|><] | \{\{ | \$[{(] ) (.*[^\s"'])"""


def _after_header(text: str, _: str, hit: int) -> Found:
    header = compiled(_HEADER).match(text, hit)
    return header and _body(text, header.end())


def _from_opening(text: str, opening: str, hit: int) -> Found:
    start = hit - _OPENINGS[opening]
    return _body(text, start) if text.startswith(("M", "b3Bl"), max(start, 0)) else None


def _body(text: str, position: int) -> Iterator[Span]:
    """Each line of a key's body, which may be quoted, commented out, cut short or typed into."""
    next_line = compiled(_LINE).match
    match = next_line(text, position)
    while match and (line := match["line"]):
        following = next_line(text, match.end())
        # Code that wraps a key puts a variable here: `"-----BEGIN…" + body + "-----END…"`.
        is_quoted = match["glue"].endswith(("'", '"')) or not {"'", '"'} & set(match["glue"])
        is_last = following is not None and following["end"] is not None
        is_word = compiled(r"[A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*|[A-Z]+|\W+").fullmatch(line)
        if is_word and len(line) < _SHORTEST_FULL_LINE and not (is_last and is_quoted):
            break
        yield match.span("line")
        position, match = match.end(), following
    while (match := compiled(_NEXT_BASE64_LINE).match(text, position)) and looks_random(
        match[1][:64]
    ):
        yield match.span(1)
        position = match.end()


def _before_footer(text: str, _: str, hit: int) -> Found:
    """The end of a key whose beginning was not pasted, or is being edited."""
    if not compiled(r"END [A-Z0-9 ]{0,30} PRIVATE[ ]KEY").match(text, hit + 1):
        return None
    start = max(hit - LONGEST_KEY, 0)
    start = max(start, text.rfind(" KEY", start, hit))
    lines = compiled(_BASE64_LINE).finditer(text, start, hit)
    spans = [line.span() for line in lines if looks_generated(line[0])]
    backwards = pairwise([(hit, hit), *reversed(spans)])
    near = takewhile(lambda pair: pair[0][0] - pair[1][1] <= LONGEST_GAP, backwards)
    return [span for _, span in near]


def _in_secret(text: str, _: str, hit: int) -> Found:
    """The values of a Kubernetes Secret, whatever their names."""
    line = text.rfind("\n", max(hit - 20, 0), hit) + 1
    if hit - line > 20 or not (block := compiled(_SECRET_DATA).match(text, line)):
        return None
    before = text[max(line - NEIGHBOURHOOD, 0) : line].rpartition("\n---")[2]
    after = text[block.end() : block.end() + NEIGHBOURHOOD].partition("\n---")[0]
    if not compiled(_SECRET_KIND).search(before + after):
        return ()
    values = compiled(_SECRET_VALUE).finditer(text, hit, block.end())
    return (each.span(1) for each in values)


FINDERS: dict[str, Finder] = {
    "BEGIN": _after_header,
    "-END": _before_footer,
    "ata:\n": _in_secret,
    **dict.fromkeys(_OPENINGS, _from_opening),
}
