"""`context/ask`. Its code is imported on first use, which keeps the start quick."""

from collections.abc import Callable
from threading import Event

from ctxmode.engine.engine import Engine
from ctxmode.lsp.transport import Json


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
