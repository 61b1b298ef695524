"""Words a commit, or the work that is not committed yet, as an item."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from ctxmode.context.candidate import TextVariant
from ctxmode.context.notes import first_few
from ctxmode.printing import printable
from ctxmode.protocol.answer import TextItem, iso_time
from ctxmode_index.changes import ReadableCommit
from ctxmode_index.document import ELLIPSIS
from ctxmode_index.search import FileKey

ID_LENGTH = 8
LONGEST_SUBJECT = 200  # characters
MOST_SYMBOLS = 3  # of one file
MOST_FILES, FEWEST_FILES = 4, 1
MOST_UNCOMMITTED = 30, 8, 1  # files, in each wording
WITHHELD = "(message withheld)"

_ADDRESS = r"<?(?<![\w.+-])[\w.+\[\]-]++@[\w-]++(?:\.[\w-]++)*+(?<!\d)>?"  # but not left@1.2.3
_COLOUR = r"\x1b\[[\d;]*+[A-Za-z]"  # in a pasted log
_TRAILER = r"(?im)^(?:[\w-]+-by|change-id|cc): .*\n?"

Label = Callable[[FileKey], str]


def commit_wordings(
    folder: str, commit: ReadableCommit, label_of: Label, longest: int, *, names_author: bool
) -> Iterator[TextVariant]:
    """A commit with `longest` characters of its message, and then with its subject alone."""
    time, files = iso_time(commit.time), {FileKey(folder, path) for path in commit.paths}
    own = commit.author, WITHHELD if commit.message is None else commit.message
    # A pull request's title is often the message of its only commit.
    merged = [(who, words) for who, words in commit.merged if names_author or words not in own[1]]
    said = (
        f"{_fit_to_show(author)}: " * names_author + _fit_to_show(words)
        for author, words in (own, *merged)
    )
    message = "\nMerged: ".join(said)
    subject = _cut(message.partition("\n")[0], LONGEST_SUBJECT)
    for words, most in (_cut(message, longest), MOST_FILES), (subject, FEWEST_FILES):
        touched = (
            _file(label_of(FileKey(folder, path)), [fate] if fate else commit.symbols_in(path))
            for path, fate in commit.files.items()
        )
        lines = [
            f"{commit.id[:ID_LENGTH]} {time[:10]} {words}",
            f"Touched: {first_few(touched, most, len(commit.files))}",
        ]
        item = TextItem("commit", "\n".join(lines), 0, 1.0, "a commit that was asked for", time)
        yield TextVariant(item, "", lambda: files)


def uncommitted_wordings(
    changes: Mapping[FileKey, Collection[str]], label_of: Label
) -> Iterator[TextVariant]:
    """The uncommitted work, with fewer and fewer files. `changes` has what changed in each."""
    for most in MOST_UNCOMMITTED:
        touched = (_file(label_of(file_key), names) for file_key, names in changes.items())
        text = f"Not committed: {first_few(touched, most, len(changes))}"
        yield TextVariant(TextItem("commit", text, 0, 1.0, "not committed yet"), "", changes.keys)


def _fit_to_show(text: str) -> str:
    """The text less credentials, e-mail addresses, sign-offs, blank lines and control codes."""
    from ctxmode.redaction import redact_prose

    text = redact_prose(re.sub(_COLOUR, "", text))
    text = re.sub(_ADDRESS, ELLIPSIS, re.sub(_TRAILER, "", text))
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines() if line.strip())


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest].rsplit(None, 1)[0] + ELLIPSIS


def _file(path: str, names: Collection[str]) -> str:
    return printable(f"{path} ({first_few(names, MOST_SYMBOLS, len(names))})" if names else path)
