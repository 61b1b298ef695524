"""The tree of summaries over what one scope may read.

A summary is named by a digest of exactly what it was made from. A request works out the names
from its own messages, so it cannot come upon a summary of anything else.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from ctxmode.conversation.condense import Author, condense, lines_of
from ctxmode.conversation.conversation import Readable
from ctxmode.conversation.records import Summary
from ctxmode.conversation.store import Store
from ctxmode_index.store import UnwritableStoreError

MESSAGES_IN_A_SUMMARY = 20
SUMMARIES_IN_A_MERGE = 5


class Node(NamedTuple):
    """A summary's place in the tree: the messages or summaries that it is made from."""

    digest: bytes
    messages: Sequence[int] = ()
    children: Sequence["Node"] = ()
    is_overview: bool = False  # a merge of what is left over, which the next messages outdate


def leaves_of(readable: Readable) -> list[Node]:
    numbers, size = readable.in_task.tolist(), MESSAGES_IN_A_SUMMARY
    leaves = []
    for end in range(size, len(numbers) + 1, size):
        batch = tuple(numbers[end - size : end])
        cuts = [(n, readable.outdated[n]) for n in batch if n in readable.outdated]
        leaves.append(_leaf(batch, repr(cuts)))
    return leaves


def top_of(nodes: Sequence[Node]) -> Node:
    """Full groups merge once and for all, so twenty more messages cost few new summaries."""
    left_over: list[Node] = []
    while nodes:
        whole = len(nodes) - len(nodes) % SUMMARIES_IN_A_MERGE
        left_over[:0] = nodes[whole:]
        groups = range(0, whole, SUMMARIES_IN_A_MERGE)
        nodes = [_merged(nodes[at : at + SUMMARIES_IN_A_MERGE]) for at in groups]
    return left_over[0] if len(left_over) == 1 else _merged(left_over)._replace(is_overview=True)


def write(
    node: Node, readable: Readable, store: Store, author: Author | None, goes_on: Callable[[], bool]
) -> Summary | None:
    """Makes and stores whatever is missing of the node and those below it, unless stopped."""
    if found := store.summary(readable.head.id, node.digest):
        return found
    written = (write(child, readable, store, author, goes_on) for child in node.children)
    parts = list(filter(None, written))
    if not goes_on():
        return None
    lines = [line for part in parts for line in part.text.splitlines()]
    for number in node.messages:
        lines += lines_of(readable.message(number).role, readable.standing_text(number))
    text, details, by = condense(lines, [each for part in parts for each in part.details], author)
    if parts:
        level = 1 + max(part.level for part in parts)
        summary = Summary(text, details, parts[0].first, parts[-1].last, level, by)
    else:
        summary = Summary(text, details, node.messages[0], node.messages[-1], 0, by)
    with suppress(UnwritableStoreError):  # it can be made again
        store.keep_summary(readable.head.id, node.digest, summary, node.is_overview)
    return summary


@lru_cache(maxsize=4096)
def _leaf(messages: tuple[int, ...], cuts: str) -> Node:
    return Node(_digest(f"{messages} {cuts}".encode()), messages)


def _merged(children: Sequence[Node]) -> Node:
    return Node(_digest(b"".join(child.digest for child in children)), children=children)


def _digest(content: bytes) -> bytes:
    return blake2b(content, digest_size=16).digest()
