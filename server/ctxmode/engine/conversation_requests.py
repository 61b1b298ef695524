"""The conversation requests by name. Their code is imported on first use, for a quick start."""

from ctxmode.engine.engine import Engine
from ctxmode.protocol.validation import Params, parse

METHODS = (
    "context/record",
    "context/remember",
    "context/forget",
    "context/facts",
    "context/switchTask",
    "context/sessions",
    "context/deleteSession",
)


def answer(engine: Engine, method: str, params: object) -> object:
    from ctxmode.conversation import requests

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
