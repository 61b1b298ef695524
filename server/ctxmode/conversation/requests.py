"""The parameters of the conversation requests, as docs/conversations.md describes them."""

from typing import Annotated

from ctxmode.conversation.records import USUAL_PRIORITY, Namespace, Role
from ctxmode.protocol.request import LONGEST_QUERY, Mode, Scope, SessionId, choices
from ctxmode.protocol.validation import Params, describe

LONGEST_KEY = 200
LONGEST_VALUE = 20_000
MOST_PATHS = 1000
LONGEST_PATH = 4096
LONGEST_LIFETIME = 10**10  # seconds

Lifetime = Annotated[float, describe("a number of seconds above zero", gt=0, le=LONGEST_LIFETIME)]


def _text(longest: int) -> object:
    return describe(f"text of 1 to {longest:,} characters", min_length=1, max_length=longest)


_Key = Annotated[str, _text(LONGEST_KEY)]
_Namespace = Annotated[Namespace, describe(choices(Namespace))]
_Path = Annotated[
    str, describe(f"a path of up to {LONGEST_PATH:,} characters", max_length=LONGEST_PATH)
]
Paths = Annotated[tuple[_Path, ...], describe(f"up to {MOST_PATHS:,} files", max_length=MOST_PATHS)]
_Flag = Annotated[bool, describe("true or false")]


class InSession(Params, frozen=True):
    session_id: SessionId


class Record(InSession, frozen=True):
    role: Annotated[Role, describe(choices(Role))]
    text: Annotated[str, _text(LONGEST_QUERY)]
    paths: Paths = ()
    mode: Annotated[Mode, describe(choices(Mode))] | None = None
    scope: Annotated[Scope | None, describe('an object such as {"paths": ["src"]}')] = None


class Remember(InSession, frozen=True):
    key: _Key
    value: Annotated[str, _text(LONGEST_VALUE)]
    namespace: _Namespace = "preference"
    priority: Annotated[float, describe("a number; the higher stays", ge=-1e9, le=1e9)] = (
        USUAL_PRIORITY
    )
    ttl_seconds: Lifetime | None = None
    pinned: _Flag = False
    paths: Paths = ()


class Forget(InSession, frozen=True):
    key: _Key
    namespace: _Namespace | None = None


class ListFacts(InSession, frozen=True):
    superseded: _Flag = False


class SwitchTask(InSession, frozen=True):
    goal: Annotated[str, _text(LONGEST_VALUE)] | None = None
