"""The one table of methods, which every transport serves."""

import time
from collections.abc import Callable
from concurrent import futures
from typing import Any, NamedTuple

from ctxmode.protocol import conversations
from ctxmode.protocol.answer import Status
from ctxmode.protocol.request import CatchUp, Request, StatusRequest, SymbolQuery
from ctxmode.protocol.validation import Params
from ctxmode.service import assembling, conversing
from ctxmode.service.call import Call
from ctxmode_index.cancellation import checkpoint

SUMMARY_SECONDS = 5.0  # a model that writes them may take far longer
POLL_SECONDS = 0.1  # how soon a wait that was cancelled gives back its thread


class Method(NamedTuple):
    """A method's parameters and handler, and how the queue is to treat it."""

    params: type[Params]
    handler: Callable[[Call, Any], object]
    writes: bool = False  # it cannot be cancelled once it has begun
    waits: bool = False  # for the index or for a model, so a shutdown does not wait for it


def _status(call: Call, params: StatusRequest) -> Status:
    if params.wait:
        _catch_up(call, CatchUp())
    return call.state.folders.status()


def _catch_up(call: Call, params: CatchUp) -> dict[str, object]:
    """Waits until all that is on disk and in git is searchable, or the time has run out."""
    if params.warm_up:
        call.host.warm_up()
    deadline = time.monotonic() + (float("inf") if params.seconds is None else params.seconds)
    scans = {index.catch_up() for index in call.state.folders.indexes.values()}
    while scans and (left := deadline - time.monotonic()) > 0:
        checkpoint()
        scans = futures.wait(scans, min(left, POLL_SECONDS)).not_done
    call.host.wait_for_summaries(max(0, min(SUMMARY_SECONDS, deadline - time.monotonic())))
    return {"isCurrent": not scans, "status": call.state.folders.status()}


def _skipped(call: Call, _: Params) -> dict[str, str]:
    indexes = call.state.folders.current().values()
    return dict(sorted(pair for index in indexes for pair in index.skipped.items()))


METHODS = {
    "context/assemble": Method(Request, lambda *given: assembling.assemble_context(*given).answer),
    "context/status": Method(StatusRequest, _status, waits=True),
    "context/scopes": Method(Params, lambda call, _: {"scopes": call.state.folders.named_scopes()}),
    "context/record": Method(conversations.Record, conversing.record, writes=True),
    "context/remember": Method(conversations.Remember, conversing.remember, writes=True),
    "context/forget": Method(conversations.Forget, conversing.forget, writes=True),
    "context/facts": Method(conversations.ListFacts, conversing.facts),
    "context/switchTask": Method(conversations.SwitchTask, conversing.switch_task, writes=True),
    "context/sessions": Method(Params, conversing.sessions),
    "context/deleteSession": Method(
        conversations.InSession, conversing.delete_session, writes=True
    ),
    "context/ask": Method(conversations.Ask, conversing.ask, waits=True),
    # These serve the transports' own code, and are no part of the protocol.
    "symbols": Method(SymbolQuery, assembling.symbols),
    "catchUp": Method(CatchUp, _catch_up, waits=True),
    "skipped": Method(Params, _skipped),
    "beginAsking": Method(conversations.Ask, conversing.begin_asking),
    "endAsking": Method(conversations.Ending, conversing.end_asking, writes=True),
}
