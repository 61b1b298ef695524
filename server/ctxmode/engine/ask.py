"""One question to the user's model: assembled in order, then answered on any thread."""

from collections.abc import Callable
from threading import Event
from typing import Annotated

from msgspec.structs import replace

from ctxmode.conversation.prose import unsupported
from ctxmode.conversation.redaction import StreamRedactor, redact_prose
from ctxmode.conversation.requests import Paths
from ctxmode.conversation.results import Reply
from ctxmode.engine.engine import Engine
from ctxmode.engine.model import Model
from ctxmode.engine.user_settings import read_user_settings
from ctxmode.protocol.request import Request, checked
from ctxmode.protocol.validation import describe, parse
from ctxmode_index.errors import OperationError, UsageError


class Ask(Request, frozen=True):
    paths: Paths = ()
    max_tokens: Annotated[int, describe("a number of tokens", ge=1, le=2**31)] | None = None
    partial_result_token: int | str | None = None


def parse_ask(params: object) -> Ask:
    if isinstance(params, dict):
        params = params | {"format": params.get("format") or "messages"}
    ask = checked(parse(params, Ask))
    if ask.format != "messages":
        raise UsageError("`format` can only be `messages` when a model is asked. Drop it.")
    if not ask.query.strip():
        raise UsageError("`query` is required. Give the question.")
    return ask


class Exchange:
    """The question is on disk before it is sent, and so is whatever comes of the answer."""

    def __init__(self, engine: Engine, ask: Ask) -> None:
        self._ask = ask
        self._trace = engine.trace
        self._conversations = conversations = engine.conversations
        self._address = conversations.address(ask.session_id or "")
        self._model = Model(read_user_settings(self._address.folders).model)
        label = conversations.label(ask.mode, ask.scope, ask.paths)
        self._context, places = engine.assemble_with_sources(ask)
        self._label = replace(label, places=label.places | places, is_derived=True)
        if ask.session_id:
            last = conversations.last_message(self._address)
            # A question that is tried again after a failure is still one message.
            if not last or (last.role, last.text, last.label) != (
                "user",
                redact_prose(ask.query),
                label,
            ):
                conversations.keep(self._address, "user", ask.query, label)
                conversations.summarise(self._address, label.scope)

    def run(self, on_text: Callable[[str], None], cancelled: Event | None = None) -> Reply:
        messages, parts = self._context.messages or [], []
        finish_reason, is_whole, redactor = None, False, StreamRedactor(self._model.secrets)
        try:
            for text, reason in self._model.stream(messages, self._ask.max_tokens):
                if cancelled and cancelled.is_set():
                    raise OperationError("The question was cancelled.")
                finish_reason = reason or finish_reason
                parts.append(text)
                if shown := redactor.add(text):
                    on_text(shown)
            is_whole = True
        except OperationError as error:
            kept = "The question and the answer so far are" if any(parts) else "The question is"
            note = f" {kept} recorded." if self._ask.session_id else ""
            raise OperationError(f"{error}{note}") from None
        finally:
            answer = redact_prose("".join(parts), self._model.secrets)
            self._keep(answer, is_partial=not is_whole)
            if not (cancelled and cancelled.is_set()) and (rest := redactor.add("", is_last=True)):
                on_text(rest)
        names = unsupported(answer, "\n".join(message["content"] for message in messages))
        self._trace.add_answer(self._address, names)
        return Reply(answer, finish_reason, names, self._context)

    def _keep(self, answer: str, *, is_partial: bool) -> None:
        """Unless the conversation was deleted meanwhile, which this must not undo."""
        kept, address = self._conversations, self._address
        if self._ask.session_id and answer.strip() and kept.last_message(address):
            kept.keep(address, "assistant", answer, self._label, is_partial=is_partial)
