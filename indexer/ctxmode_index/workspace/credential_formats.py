"""Finds the credentials that have a shape of their own, wherever they stand."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator

from ctxmode_index.workspace.credential_values import (
    Span,
    compiled,
    is_placeholder,
    looks_generated,
)

# Vendors lengthen their tokens, so lengths are lower bounds.
_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"
_HEX = "[0-9a-fA-F]"
# For a prefix that may also begin a name such as `sk-fading-circle-container`.
_NOT_WORDS = r"(?=[\w-]{0,60}?(?:\d|[A-Z]|[a-z]{20}))"

# Prefixes, and what follows them in a token.
_TOKENS = {
    "AKIA ASIA ABIA ACCA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "ABSK bedrock-api-key-": _BASE64 + "{60,}=*",
    "LTAI": _ALNUM + "{16,}",  # Alibaba Cloud
    "AIza": r"[\w-]{30,}",  # Google
    "GOCSPX- ya29.": r"[\w-]{20}[\w.-]*",
    "1//0": r"[\w-]{40,}",
    "ghp_ gho_ ghu_ ghs_ ghr_": _ALNUM + r"{20}\w*",  # GitHub
    "github_pat_": _NOT_WORDS + r"\w{22,}",
    "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- gloas- glsoat- glagent- GR1348941": (
        r"[\w-]{20,}(?:\.[0-9a-z]{2,})*"  # GitLab
    ),
    "ATATT3 ATCTT3 ATBB": r"[\w=-]{28,}",  # Atlassian
    "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-": (
        _NOT_WORDS + r"[A-Za-z0-9%-]{10,}"  # Slack
    ),
    "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_": _ALNUM + "{10,}",  # Stripe
    "sq0atp- sq0csp-": r"[\w-]{22,}",  # Square
    "shpat_ shpca_ shppa_ shpss_": _HEX + "{32,}",  # Shopify
    "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-": _NOT_WORDS + r"[\w-]{16,}",
    "sk-": _ALNUM + r"{20}[\w-]*",  # OpenAI, and those who copy its API
    "hf_ api_org_ gsk_ r8_ pplx- xai-": _ALNUM + "{30,}",  # Hugging Face, Groq, Replicate...
    "nvapi- lsv2_pt_ lsv2_sk_ pcsk_": r"[\w-]{40,}",  # NVIDIA, LangSmith, Pinecone
    "npm_ rubygems_ CLOJARS_": _ALNUM + "{30,}",
    "pypi-AgE": r"[\w-]{20,}",
    "dckr_pat_ dckr_oat_": r"[\w-]{20,}",  # Docker Hub
    "AKCp cmVmdGtu": _ALNUM + "{50,}",  # Artifactory
    "SG.": r"[\w-]{16,40}\.[\w-]{16,}",  # SendGrid
    "SK key-": _HEX + "{32}(?![A-Za-z0-9])",  # Twilio, Mailgun
    "xkeysib- xsmtpsib-": r"[\w-]{64,}",  # Brevo
    "dop_v1_ doo_v1_ dor_v1_ dapi pul- sbp_ sntryu_ squ_ sqp_ sqa_": _HEX + "{32,}",
    "dp.pt. dp.sa. lin_api_ ntn_ nfp_ pnu_ rdme_": _ALNUM + "{36,}",  # Doppler, Linear, Notion...
    "hvs. hvb. hvr.": _NOT_WORDS + r"[\w-]{24,}",  # Vault
    "HRKU- PMAK- NRAK- NRII- figd_ sb_secret_ tskey- sha256~ sgp_ glsa_ fo1_": (
        _NOT_WORDS + r"[\w-]{24,}"  # Heroku, Postman, New Relic, Figma, Supabase, Tailscale...
    ),
    "pscale_tkn_ pscale_pw_ pscale_oauth_": r"[\w=.-]{32,}",  # PlanetScale
    "glc_ sntrys_ ops_eyJ eyJrIjoi": _BASE64 + r"{32}[\w+/=]*",  # Grafana, Sentry, 1Password
    "AGE-SECRET-KEY-1": "[A-Z0-9]{20,}",
    "eyJ": r"(?<![_-]eyJ)[\w-]{8,}+={0,2}\.[\w=-]{2,}+(?:\.[\w=-]*+){1,3}",  # JSON Web Tokens
    "LS0tLS1CRUdJTi": r"(?:BSU0EgUFJJ|BQUklWQVRF|BFQyBQUklW|BPUEVOU1NI)[\w+/=]+",  # PEM in base64
}
# Keywords, and a pattern that starts at them and captures the credential.
_INTRODUCED = {
    "hooks.slack.com/": r"[\w.]+/(?:services|workflows|triggers)/([\w/]{20,})",
    "/api/webhooks/": r"/api/webhooks/\d{15,22}/([\w-]{30,})",  # Discord
    "/webhookb2/": r"/webhookb2/([\w@/-]{60,})",  # Teams
    "&sig= ?sig= ;sig=": r".sig=([\w%+/=]{30,})",  # Azure shared access signatures
    "-Signature=": r"-Signature=([0-9a-f]{64,})",  # presigned URLs
}
# Keywords inside a token, and patterns for its parts before them and from them on.
_INFIXED = {
    "Q~": (r"[\w~.-]{3}\d", r"Q~[\w~.-]{31,34}(?![\w~.-])"),  # Microsoft Entra
    "JQQJ99": (_ALNUM + "{52}", _ALNUM + "{32,}=*"),  # Azure services
    ":AA": (r"\d{8,12}", r":AA[\w-]{32,}"),  # Telegram
    ".atlasv1.": (_ALNUM + "{14}", r"\.atlasv1\.[\w=-]{60,}"),  # Terraform Cloud
    "-us1 -us2 -us3 -us4 -us5 -us6 -us7 -us8 -us9": (_HEX + "{32}", r"-us\d\d?\b"),  # Mailchimp
}
_LONGEST_HEAD = 60

_STANDS_FOR_PASSWORD = frozenset({"password", "passwd", "pass", "pwd", "pw", "token"})
_USER = r"""[^\s:/"'<>]{0,100}+"""
# Keywords, and a pattern that starts at them and captures what may be a password.
_PASSWORDS = {
    "://": rf"""://(?: (?!\[){_USER}:(?!\d{{1,5}}[/?\#,]) | (?=[0-9a-f]{{32,64}}@) )
                ( [^\s/"'<>,]{{1,200}} (?=@[\w.-]{{1,80}}[.:]) | (?:(?!://)[^\s"'<>]){{1,200}} )
                @[\w\[$%{{/]""",
    ":thin:": r":thin:\w{1,60}/([^\s@]{1,100})@",  # Oracle
    "curl": r"""curl\b(?:[^\n]|\\\n){0,200}?\s(?:-u|--user)[ =]?["']?[\w.@${}-]{1,80}:
                ([^\s"'`]{1,200})""",
    "mysql": r"""mysql(?:dump|admin)?[ ](?:[^\n|;&]{0,200}?[ ])?-p["']?([^\s"'`]{3,100})""",
    "IDENTIFIED": r"""IDENTIFIED(?:[ ]WITH[ ]\w{1,40})?[ ]BY[ ]['"]([^\n'"]{1,200})['"]""",
}


def find(text: str, keyword: str, hit: int) -> Iterable[Span]:
    """The credentials that the keyword at offset `hit` belongs to or introduces."""
    finder, pattern = _RULES[keyword]
    return finder(text, keyword, hit, pattern)


def _token(text: str, prefix: str, hit: int, body: str) -> Iterator[Span]:
    follows_escape = text[hit - 2 : hit - 1] == "\\" or text[hit - 3 : hit - 2] == "%"
    before = text[hit - 1 : hit]
    if before.isascii() and before.isalnum() and not follows_escape:
        return
    if match := compiled(body, re.ASCII).match(text, hit + len(prefix)):
        yield hit, match.end()
        if prefix in ("AKIA", "ASIA"):
            yield from _aws_secret_key(text, match.end())


def _aws_secret_key(text: str, key_id_end: int) -> Iterator[Span]:
    """A secret key has no prefix, but it tends to follow its id, as an argument or a column."""
    pattern = compiled(rf"\W{{1,40}}?({_BASE64}{{40}})(?!{_BASE64})")
    if match := pattern.match(text, key_id_end):
        yield match.span(1)


def _introduced(text: str, _: str, hit: int, pattern: str) -> Iterator[Span]:
    if match := compiled(pattern, re.ASCII).match(text, hit):
        yield match.span(1)


def _infixed(text: str, keyword: str, hit: int, tail: str) -> Iterator[Span]:
    head = compiled(_HEADS[keyword] + r"\Z", re.ASCII)
    if (before := head.search(text, max(hit - _LONGEST_HEAD, 0), hit)) and (
        after := compiled(tail, re.ASCII).match(text, hit)
    ):
        yield before.start(), after.end()


def _password(text: str, _: str, hit: int, pattern: str) -> Iterator[Span]:
    return _unless_placeholder(compiled(pattern).match(text, hit))


def _password_before(text: str, _: str, hit: int, pattern: str) -> Iterator[Span]:
    return _unless_placeholder(compiled(pattern).search(text, max(hit - _LONGEST_HEAD, 0), hit))


def _unless_placeholder(match: re.Match[str] | None) -> Iterator[Span]:
    if match and not is_placeholder(match[1]) and match[1].lower() not in _STANDS_FOR_PASSWORD:
        yield match.span(1)


def _authorization(text: str, scheme: str, hit: int, pattern: str) -> Iterator[Span]:
    match = compiled(pattern, re.ASCII).match(text, hit + len(scheme))
    if match and (looks_generated(match[1]) or _is_user_and_password(match[1])):
        yield match.span(1)


def _is_user_and_password(encoded: str) -> bool:
    try:
        decoded = b64decode(encoded, validate=True).decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()


_KEY_HEADER = r"BEGIN[ ][A-Z0-9 ]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?[ ]?-{0,5}"
_KEY_LINE = r"""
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


def _private_key(text: str, _: str, hit: int, pattern: str) -> Iterator[Span]:
    """Each line of a key's body, which may be quoted, commented out or cut short."""
    if not (header := compiled(pattern).match(text, hit)):
        return
    next_line = compiled(_KEY_LINE).match
    match = next_line(text, header.end())
    while match and (line := match["line"]):
        following = next_line(text, match.end())
        # Code that wraps a key puts a variable here: `"-----BEGIN…" + body + "-----END…"`.
        is_quoted = match["glue"].endswith(("'", '"')) or not {"'", '"'} & set(match["glue"])
        is_last = following is not None and following["end"] is not None
        is_word = compiled(r"[A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*|[A-Z]+|\W+").fullmatch(line)
        if is_word and len(line) < _SHORTEST_FULL_LINE and not (is_last and is_quoted):
            return
        yield match.span("line")
        match = following


_HEADS = {keyword: head for words, (head, _) in _INFIXED.items() for keyword in words.split()}
_RULES = {
    **{
        keyword: (finder, pattern)
        for finder, table in [
            (_token, _TOKENS),
            (_introduced, _INTRODUCED),
            (_infixed, {keywords: tail for keywords, (_, tail) in _INFIXED.items()}),
            (_password, _PASSWORDS),
            (_password_before, {"@tcp( @unix(": r"""\w:([^\s"'`]+)\Z"""}),  # Go's MySQL driver
            (_private_key, {"BEGIN": _KEY_HEADER}),
        ]
        for keywords, pattern in table.items()
        for keyword in keywords.split()
    },
    **dict.fromkeys(
        ["Bearer ", "bearer ", "BEARER ", "Basic ", "basic "],
        (_authorization, r"([\w.~+/-]{3,}[\w+/-]=*)"),
    ),
}
KEYWORDS = tuple(_RULES)  # case matters
