"""JSON-RPC on pygls, set up so that parameters arrive as plain JSON and every request is answered.

Its language server layer is not used: that keeps its own copy of each buffer, and applies edits
at the wrong place after a form feed.
"""

import logging
from collections.abc import Callable
from typing import Any

import msgspec
from lsprotocol.types import CANCEL_REQUEST, CancelParams
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCProtocol,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
)

from ctxmode.validation import UsageError

log = logging.getLogger(__name__)

Json = dict[str, Any] | list[Any] | None  # pygls passes its server to what takes an `object`
Handler = Callable[[Json], object]


class PlainProtocol(JsonRPCProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" not in data:
            return data  # it is called for every object within a message too
        if "method" not in data:  # a reply, of which only the error is of interest
            return JsonRPCResponseMessage(data["id"], self.VERSION, data.get("error"))
        method, params = str(data["method"]), data.get("params")
        if "id" in data:
            return JsonRPCRequestMessage(data["id"], method, self.VERSION, params)
        if method == CANCEL_REQUEST:
            params = CancelParams(data["params"]["id"])
        return JsonRPCNotification(method, self.VERSION, params)


def answering(handler: Handler) -> Handler:
    """Gives a result as plain JSON, and a failure as an error that stays inside its request."""

    def handle(params: Json) -> object:
        try:
            return msgspec.to_builtins(handler(params))
        except UsageError as error:
            raise JsonRpcInvalidParams(str(error)) from None
        except (JsonRpcException, SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            log.exception("a request failed")
            raise JsonRpcInternalError(f"ctxmode failed: {type(error).__name__}: {error}") from None

    return handle
