"""What a file is for, as far as its path tells."""

import re
from enum import IntEnum


class Role(IntEnum):
    """A question is mostly about `SOURCE`, though the others repeat its words."""

    SOURCE = 0
    TRANSLATION = 1
    VENDORED = 2
    TEST = 3
    EXAMPLE = 4
    CHANGELOG = 5
    MANUAL = 6
    DATA = 7
    TOOLING = 8


_LOCALE = r"(?:locales?|i18n|l10n|translations?)/(?!en\b)[a-z]{2}(?:[_-][a-z]{2,4})?"
# Each has the folders that give a file this role, and then the endings. The first match counts.
_RULES = {
    Role.TRANSLATION: (
        _LOCALE,
        rf"\.(?:pot?|xliff?|xlf|arb)|{_LOCALE}\.\w+",
    ),
    Role.VENDORED: (
        r"vendor(?:ed)?|third_?party|3rd_?party|deps|external|dist"
        r"|single_?(?:include|header)",
        r"amalgamated\.\w+",
    ),
    Role.TEST: (
        r"[\w.-]*[._-]tests?|tests?(?:[_-]?(?:suite|data|cases|utils?))?|specs?|__\w+__"
        r"|fixtures?|e2e|mocks?|fuzz\w*",
        r"(?:^|/)(?:test[_-][^/]*|conftest\.py|tests?\.\w+)|[_.-](?:tests?|spec)(?:[.-]d)?\.\w+"
        r"|(?-i:Tests?|Spec)\.\w+",
    ),
    Role.EXAMPLE: (
        r"_?(?:examples?|samples?|demos?)(?<!com/example)|playground|bench(?:es|marks?)?"
        r"|docs?_src|tutorials?",
        r"[_.]bench\.\w+",
    ),
    Role.CHANGELOG: (
        r"changelogs?\.d|\.changeset|releases/[\d.]+|release[_-]?notes",
        r"(?:change_?log|changes|history|news|release[_-]?notes)[\w.-]*\.(?:md|rst|txt|adoc)"
        r"|(?:^|/)(?:changelog|changes|news)|releases/[^/]*\.(?:md|rst|txt)",
    ),
    Role.MANUAL: (
        r"docs?|documentation|website|man",
        r"\.(?:mdx?|markdown|rst|(?<!cmakelists\.)txt|adoc|rdoc|org|tex|\d)"
        r"|(?:^|/)(?:readme|licen[cs]e|authors)",
    ),
    Role.TOOLING: (
        r"\.[\w-]+|ci",
        r"\.(?:toml|cfg|ini|gradle|cmake|mk|am|ac|bzl|bazel|gemspec|\w*proj|sln)"
        r"|(?:^|/)(?:\.[^/]+|\w*file|package\.json|pom\.xml|setup\.py|cmakelists\.txt)"
        r"|\.config\.\w+",
    ),
    Role.DATA: (r"(?!)", r"\.(?:jsonl?|ya?ml|xml|csv|tsv|svg|html?|properties|snap|log)"),
}
_PATTERNS = {
    role: re.compile(rf"(?:^|/)(?:{folders})/|(?:{endings})$", re.IGNORECASE)
    for role, (folders, endings) in _RULES.items()
}


def role_of(path: str) -> Role:
    return next((role for role, rule in _PATTERNS.items() if rule.search(path)), Role.SOURCE)
