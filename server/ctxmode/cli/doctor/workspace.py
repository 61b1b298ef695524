"""The checks on one workspace and one path in it. They ask what the indexer asks."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctxmode.cli.doctor.finding import Finding

if TYPE_CHECKING:
    from ctxmode_index.policy.listing import Listing


def root_for(path: Path, directory: Path) -> Path:
    """The current folder's workspace, as for every other command, unless the path is elsewhere."""
    from ctxmode.engine.roots import is_too_wide, workspace_around

    own = workspace_around(directory)
    if path.is_relative_to(own) and not is_too_wide(own):
        return own
    return workspace_around(next(each for each in (path, *path.parents) if os.path.isdir(each)))


def around(root: Path) -> Iterator[Finding]:
    if isinstance(listing := _listing(root), str):
        yield Finding("error", listing)
        return
    kind = {0: "no repository", 1: "one repository"}.get(count := len(listing.checkouts))
    files = f"{len(listing.files):,} files to read in {kind or f'{count} repositories'}"
    yield Finding("ok", f"{listing.root}: {files}")
    yield from (Finding("warning", problem) for problem in listing.problems)


def settings(root: Path) -> Iterator[Finding]:
    from ctxmode.engine.roots import SETTINGS_FILE
    from ctxmode.engine.settings import read_settings

    if os.path.lexists(root / SETTINGS_FILE):
        found = read_settings(root)
        yield Finding(
            "ok", f"{SETTINGS_FILE}: {len(found.scopes)} scopes, {len(found.rules)} rules"
        )


def watching(root: Path) -> Iterator[Finding]:
    from ctxmode_index.indexing.watcher import Watcher

    if not isinstance(listing := _listing(root), str):
        watcher = Watcher(listing.root, lambda _: None)
        watcher.follow(listing)
        watcher.stop()
        yield Finding("warning", watcher.problem) if watcher.problem else Finding("ok", "it works")


def fate_of(path: Path, root: Path) -> Iterator[Finding]:
    if isinstance(listing := _listing(root), str):
        return
    relative = path.relative_to(root).as_posix()
    inside = "" if relative == "." else f"{relative}/"
    if relative in listing.files:
        yield _content_of(listing, relative)
    elif count := sum(each.startswith(inside) for each in listing.files):
        reasons = Counter(why for each, why in listing.excluded.items() if each.startswith(inside))
        skipped = "".join(f"; {n:,} passed over ({why})" for why, n in reasons.most_common())
        yield Finding("ok", f"{relative} has {count:,} files to read{skipped}")
    elif reason := _rule_against(listing, inside if os.path.isdir(path) else relative):
        yield Finding("note", f"{relative} is not indexed: {reason}")
    elif os.path.lexists(path):
        kind = "it holds no file to read" if os.path.isdir(path) else "not a regular file"
        yield Finding("note", f"{relative} is not indexed: {kind}")
    else:
        yield Finding("error", f"{path} does not exist")


def _content_of(listing: "Listing", path: str) -> Finding:
    from ctxmode_index.indexing.indexer import NOT_IN_THE_CLONE, sources_of
    from ctxmode_index.indexing.ingest import PARSE_SECONDS, read_texts
    from ctxmode_index.policy.redaction.values import REDACTED
    from ctxmode_index.syntax.parse import outline_of

    states, texts = read_texts(listing.root, sources_of(listing.root, listing, [path]))
    if not texts:
        absence = NOT_IN_THE_CLONE.skipped if listing.files[path].is_sparse else "it is deleted"
        return Finding(
            "note", f"{path} is not indexed: {states[path].skipped if states else absence}"
        )
    [(_, text, language)] = texts
    try:
        outline = outline_of(text, language, seconds=PARSE_SECONDS)
    except TimeoutError:
        return Finding("warning", f"{path} is indexed without symbols: it takes too long to parse")
    counts = f"{len(outline.symbols):,} symbols in {len(outline.chunks):,} chunks"
    redactions = f", {count:,} credentials redacted" if (count := text.count(REDACTED)) else ""
    return Finding("ok", f"{path} is indexed as {language.name}: {counts}{redactions}")


def _rule_against(listing: "Listing", path: str) -> str | None:
    """A folder's path ends with a slash."""
    from ctxmode_index.policy.listing import git_rules_against
    from ctxmode_index.policy.paths import IGNORE_FILE, PathGate

    gate, name = PathGate(listing.root, listing.read_unchecked_out), path.rstrip("/")
    if rule := gate.ignore_files.rule_against(name, is_folder=name != path):
        return f"{IGNORE_FILE} has it, at {rule}"
    folders = (why for p, why in listing.excluded.items() if p.endswith("/") and path.startswith(p))
    if reason := gate.reason_against(path) or next(folders, None):
        return reason
    rule = git_rules_against(listing.root, [name]).get(name) if name else None
    return rule and f"git ignores it, by {rule}"


@cache
def _listing(root: Path) -> "Listing | str":
    """Or why there is none."""
    from ctxmode.engine.roots import check_root
    from ctxmode_index.errors import UsageError
    from ctxmode_index.policy.listing import list_files

    try:
        check_root(root)
        return list_files(root)
    except UsageError as refusal:
        return str(refusal)
    except OSError as error:
        return f"cannot index {root}: {error}"
