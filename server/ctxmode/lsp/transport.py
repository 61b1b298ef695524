"""JSON-RPC on pygls, set up so that parameters arrive as plain JSON and every request is answered.

Its language server layer is not used: that keeps its own copy of each buffer, and applies edits
at the wrong place after a form feed.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import msgspec
from cattrs import Converter
from lsprotocol.types import CANCEL_REQUEST, CancelParams, LSPErrorCodes
from pygls import io_
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcParseError,
    JsonRpcRequestCancelled,
)
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCProtocol,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
)

from ctxmode_index.errors import OperationError, UsageError

log = logging.getLogger(__name__)

LARGEST_MESSAGE = 256 << 20  # bytes
BLOCK_BYTES = 1 << 20

Json = dict[str, Any] | list[Any] | None  # pygls passes its server to what takes an `object`
Handler = Callable[[Json], object]
Rest = Callable[[threading.Event], object]  # the event is set if the client cancels


class PlainProtocol(JsonRPCProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # These begin in the order of the messages, and give the rest of their work to a thread.
        self.lengthy: dict[str, Callable[[Json], Rest]] = {}
        self._under_way: dict[int | str, threading.Event] = {}

    def read_from(self, reader: BinaryIO, *, until: threading.Event) -> None:
        """Until the client exits or vanishes."""
        with suppress(BrokenPipeError):
            io_.run(until, _Bounded(reader), self, error_handler=self._refuse)

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if isinstance(message, JsonRPCRequestMessage) and method in self.lengthy:
            self._begin(message)
        elif method == CANCEL_REQUEST and (
            cancelled := self._under_way.pop(message.params.id, None)
        ):
            cancelled.set()
            self._send_response(
                message.params.id, None, JsonRpcRequestCancelled().to_response_error()
            )
        else:
            super().handle_message(message)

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

    def _refuse(self, error: Exception, _: object) -> None:
        """What cannot be read has no id to answer to."""
        cause = f"It must be JSON-RPC 2.0, in at most {LARGEST_MESSAGE >> 20} MB"
        refusal = JsonRpcParseError(f"A message was passed over ({type(error).__name__}). {cause}.")
        self._send_data({"jsonrpc": self.VERSION, "id": None, "error": refusal.to_response_error()})

    def _begin(self, request: JsonRPCRequestMessage) -> None:
        try:
            with _as_rpc_errors():
                rest = self.lengthy[request.method](request.params)
        except JsonRpcException as error:
            self._send_response(request.id, None, error.to_response_error())
            return
        cancelled = self._under_way[request.id] = threading.Event()
        threading.Thread(target=self._end, args=[request.id, rest, cancelled], daemon=True).start()

    def _end(self, request_id: int | str, rest: Rest, cancelled: threading.Event) -> None:
        result, failure = None, None
        try:
            with _as_rpc_errors():
                result = msgspec.to_builtins(rest(cancelled))
        except JsonRpcException as error:
            failure = error.to_response_error()
        if self._under_way.pop(request_id, None):  # or else its cancellation has answered it
            self._send_response(request_id, result, failure)


class _Bounded:
    """Passes over a message that is too large, without ever holding it."""

    def __init__(self, reader: BinaryIO) -> None:
        self._reader = reader

    def readline(self) -> bytes:
        return self._reader.readline(BLOCK_BYTES)

    def read(self, n: int) -> bytes:
        if n <= LARGEST_MESSAGE:
            return self._reader.read(n)
        while n and (skipped := self._reader.read(min(n, BLOCK_BYTES))):
            n -= len(skipped)
        return b"" if n else b"too large"


def plain_converter() -> Converter:
    """A result is plain JSON already, and need not be walked through again."""
    converter = Converter()
    converter.register_unstructure_hook(
        JsonRPCResponseMessage, lambda m: {"jsonrpc": m.jsonrpc, "id": m.id, "result": m.result}
    )
    return converter


def answering(handler: Handler) -> Handler:
    """Gives a result as plain JSON, and a failure as an error that stays inside its request."""

    def handle(params: Json) -> object:
        with _as_rpc_errors():
            return msgspec.to_builtins(handler(params))

    return handle


@contextmanager
def _as_rpc_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except OperationError as error:
        raise JsonRpcException(str(error), LSPErrorCodes.RequestFailed.value) from None
    except (JsonRpcException, SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        log.exception("a request failed")
        raise JsonRpcInternalError(f"ctxmode failed: {type(error).__name__}: {error}") from None
