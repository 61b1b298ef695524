"""The parameters of `context/assemble`, as docs/protocol.md describes them."""

from typing import Annotated, Literal, TypeVar, get_args

from msgspec import Meta, Struct

from ctxmode.protocol.validation import Params, describe, parse
from ctxmode_index.errors import UsageError

DEFAULT_BUDGET = 4000
LARGEST_BUDGET = 10_000_000
LONGEST_QUERY = 1_000_000  # characters
LONGEST_NAME = 10_000  # of a path, a glob or a revision
LONGEST_LIST = 10_000

Mode = Literal["full", "scoped", "reset"]
Source = Literal[
    "cursor", "changed", "open", "definition", "usage", "retrieved", "fact", "summary", "history"
]
CompletionFormat = Literal["infill", "fim-qwen", "fim-starcoder2"]
Format = Literal["markdown", "xml", "messages", CompletionFormat]
Order = Literal["changeTime", "relevance"]
TokenizerName = Literal["o200k_base", "cl100k_base"]


def choices(literal: object) -> str:
    return f"one of: {', '.join(get_args(literal))}"


def _list_of(things: str) -> Meta:
    return describe(f"a list of up to {LONGEST_LIST:,} {things}", max_length=LONGEST_LIST)


_Count = Annotated[int, describe("a whole number, counting from zero", ge=0, le=2**31)]
_Tokens = Annotated[int, describe(f"from 1 to {LARGEST_BUDGET:,} tokens", ge=1, le=LARGEST_BUDGET)]
_Pattern = Annotated[str, describe(f"up to {LONGEST_NAME:,} characters", max_length=LONGEST_NAME)]
_Patterns = Annotated[tuple[_Pattern, ...], _list_of("files, folders or globs")] | None
_Share = Annotated[float, describe("a number from 0 to 1", ge=0, le=1)]
SessionId = Annotated[str, describe("a name of up to 200 characters", min_length=1, max_length=200)]


class Position(Params, frozen=True, order=True):
    line: _Count
    character: _Count


class Range(Params, frozen=True):
    start: Annotated[Position, describe("{line, character}")]
    end: Annotated[Position, describe("{line, character}")]


class DocumentId(Params, frozen=True):
    uri: Annotated[str, describe("the file's URI")]


class Scope(Params, frozen=True):
    working_set: Annotated[bool, describe("true or false")] = False
    definitions: Annotated[bool, describe("true or false")] = False
    paths: _Patterns = None
    exclude: _Patterns = None
    folder: Annotated[str | None, describe("a workspace folder's name or URI")] = None
    name: Annotated[str | None, describe("the name of a scope in .ctxmode.toml")] = None


class Review(Params, frozen=True):
    base: Annotated[
        str,
        describe("a git revision such as main or HEAD~3", min_length=1, max_length=LONGEST_NAME),
    ] = "HEAD"


class Diagnostic(Struct, frozen=True):
    """One of LSP's, whose other fields are passed over."""

    range: Annotated[Range, describe("{start, end}")]
    message: Annotated[str, describe("the diagnostic's text")]


class Budget(Params, frozen=True):
    tokens: _Tokens | None = None
    window: _Tokens | None = None
    reserve: _Count | None = None

    @property
    def limit(self) -> int:
        return self.tokens or (self.window or 0) - (self.reserve or 0)


class ConversationOptions(Params, frozen=True):
    window: Annotated[int, describe("from 0 to 1,000 messages", ge=0, le=1000)] | None = None
    summary_share: _Share | None = None
    message_share: _Share | None = None
    ceiling: _Tokens | None = None
    threshold: _Share | None = None
    superseded: Annotated[bool, describe("true or false")] | None = None


class Request(Params, frozen=True):
    mode: Annotated[Mode, describe(choices(Mode))]
    scope: Annotated[Scope | None, describe('an object such as {"workingSet": true}')] = None
    text_document: Annotated[DocumentId | None, describe("{uri}")] = None
    position: Annotated[Position | None, describe("{line, character}")] = None
    selection: Annotated[Range | None, describe("{start, end}")] = None
    tabs: Annotated[tuple[DocumentId, ...], _list_of("{uri}, the last used first")] = ()
    query: Annotated[
        str, describe(f"up to {LONGEST_QUERY:,} characters", max_length=LONGEST_QUERY)
    ] = ""
    diagnostics: Annotated[tuple[Diagnostic, ...], _list_of("LSP diagnostics")] = ()
    review: Annotated[Review | None, describe("{} or {base}")] = None
    explain: Annotated[bool, describe("true or false")] = False
    budget: Annotated[Budget, describe("{tokens} or {window, reserve}")] = Budget(DEFAULT_BUDGET)
    tokenizer: Annotated[TokenizerName, describe(choices(TokenizerName))] = "o200k_base"
    omit: Annotated[frozenset[Source], describe(f"a list, each {choices(Source)}")] = frozenset()
    order: Annotated[Order, describe(choices(Order))] = "changeTime"
    format: Annotated[Format, describe(choices(Format))] = "markdown"
    session_id: SessionId | None = None
    conversation: Annotated[ConversationOptions, describe("an object")] = ConversationOptions()
    system: Annotated[str, describe("a system prompt", max_length=LONGEST_QUERY)] | None = None

    @property
    def is_for_completion(self) -> bool:
        return self.format in get_args(CompletionFormat)


R = TypeVar("R", bound=Request)


def parse_request(params: object) -> Request:
    return checked(parse(params, Request))


def checked(request: R) -> R:
    """Refuses fields that do not go together."""
    _check_budget(request.budget)
    check_scope(request.mode, request.scope)
    if request.system is not None and request.format != "messages":
        raise UsageError("`system` needs the `format` `messages`. Give that, or drop it.")
    if request.mode == "reset" and request.review:
        raise UsageError("`review` is refused in mode `reset`. Use `full` or `scoped`.")
    if not request.text_document and (request.position or request.selection):
        field = "position" if request.position else "selection"
        raise UsageError(f"`{field}` needs `textDocument`. Give the file that it is in.")
    if request.selection and request.selection.end < request.selection.start:
        raise UsageError("`selection` ends before it starts. Swap `start` and `end`.")
    if request.is_for_completion and not (request.position or request.selection):
        raise UsageError(
            f"The `format` `{request.format}` needs a cursor. Give `textDocument` and `position`."
        )
    if request.is_for_completion and request.review:
        raise UsageError(f"`review` is refused with the `format` `{request.format}`. Drop one.")
    return request


def check_scope(mode: Mode, scope: Scope | None) -> None:
    if mode == "scoped" and scope is None:
        raise UsageError('`scope` is required in mode `scoped`. Give, say, {"workingSet": true}.')
    if mode != "scoped" and scope is not None:
        raise UsageError(f"`scope` is refused in mode `{mode}`. Drop it, or use `scoped`.")


def _check_budget(budget: Budget) -> None:
    by_window = budget.window is not None and budget.reserve is not None and not budget.tokens
    by_tokens = budget.tokens and budget.window is None and budget.reserve is None
    if not (by_window or by_tokens):
        raise UsageError("`budget` is wrong. Give either {tokens} or {window, reserve}.")
    if budget.limit < 1:
        raise UsageError("`budget.reserve` leaves no room. Give less than `budget.window`.")
