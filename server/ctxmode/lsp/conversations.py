"""The conversation requests. They are imported on first use, which keeps the start quick."""

from collections.abc import Callable
from threading import Event

from ctxmode.engine.engine import Engine
from ctxmode.lsp.transport import Json
from ctxmode.validation import Params, parse

METHODS = (
    "context/record",
    "context/remember",
    "context/forget",
    "context/facts",
    "context/switchTask",
    "context/sessions",
    "context/deleteSession",
)


def answer(engine: Engine, method: str, params: Json) -> object:
    from ctxmode.memory import requests

    conversations = engine.conversations
    match method:
        case "context/record":
            return conversations.record(parse(params, requests.Record))
        case "context/remember":
            return conversations.remember(parse(params, requests.Remember))
        case "context/forget":
            return conversations.forget(parse(params, requests.Forget))
        case "context/facts":
            return conversations.facts(parse(params, requests.ListFacts))
        case "context/switchTask":
            return conversations.switch_task(parse(params, requests.SwitchTask))
        case "context/deleteSession":
            name = parse(params, requests.InSession).session_id
            return conversations.delete(conversations.address(name))
    parse(params, Params)
    return conversations.sessions()


def begin_asking(
    engine: Engine, report: Callable[[object], None], params: Json
) -> Callable[[Event], object]:
    """Assembles now, and gives the rest of the work, which streams the answer through `report`."""
    from ctxmode.engine.ask import Exchange, parse_ask

    ask = parse_ask(params)
    exchange = Exchange(engine, ask)

    def on_text(text: str) -> None:
        if ask.partial_result_token is not None:
            report({"token": ask.partial_result_token, "value": {"text": text}})

    return lambda cancelled: exchange.run(on_text, cancelled)
