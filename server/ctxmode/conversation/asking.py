"""Sends an assembled question to the user's model, and streams its answer."""

from collections.abc import Callable

from ctxmode.conversation.prose import unsupported
from ctxmode.model.client import Model
from ctxmode.protocol.conversations import Ask, Ending, Question, Reply
from ctxmode.redaction import StreamRedactor, redact_prose
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.errors import OperationError


def answer(
    model: Model,
    ask: Ask,
    question: Question,
    on_text: Callable[[str], None],
    keep: Callable[[Ending], object],
) -> Reply:
    """`keep` is given whatever has come of the answer, however it ends."""
    messages, parts = question.messages, []
    finish_reason, is_whole, redactor = None, False, StreamRedactor(model.secrets)
    try:
        for text, reason in model.stream(messages, ask.max_tokens):
            checkpoint()
            finish_reason = reason or finish_reason
            parts.append(text)
            if shown := redactor.add(text):
                on_text(shown)
        is_whole = True
    except OperationError as error:
        kept = "The question and the answer so far are" if any(parts) else "The question is"
        raise OperationError(f"{error} {kept} recorded." if ask.session_id else error) from None
    finally:
        text = redact_prose("".join(parts), model.secrets)
        names = unsupported(text, "\n".join(message["content"] for message in messages))
        keep(Ending(ask.session_id, question.label, text, names if is_whole else None))
        checkpoint()
        if rest := redactor.add("", is_last=True):
            on_text(rest)
    return Reply(text, finish_reason, names, question.context)
