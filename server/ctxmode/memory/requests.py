"""The parameters of the conversation requests, as docs/conversations.md describes them."""

from typing import Annotated

from ctxmode.context.request import LONGEST_QUERY, Mode, Scope, SessionId, choices
from ctxmode.memory.records import USUAL_PRIORITY, Namespace, Role
from ctxmode.validation import Params, mend

LONGEST_KEY = 200
LONGEST_VALUE = 20_000
MOST_PATHS = 1000
LONGEST_PATH = 4096
LONGEST_LIFETIME = 10**10  # seconds

Lifetime = Annotated[float, mend("a number of seconds above zero", gt=0, le=LONGEST_LIFETIME)]


def _text(longest: int) -> object:
    return mend(f"text of 1 to {longest:,} characters", min_length=1, max_length=longest)


_Key = Annotated[str, _text(LONGEST_KEY)]
_Namespace = Annotated[Namespace, mend(choices(Namespace))]
_Path = Annotated[
    str, mend(f"a path of up to {LONGEST_PATH:,} characters", max_length=LONGEST_PATH)
]
Paths = Annotated[tuple[_Path, ...], mend(f"up to {MOST_PATHS:,} files", max_length=MOST_PATHS)]
_Flag = Annotated[bool, mend("true or false")]


class InSession(Params, frozen=True):
    session_id: SessionId


class Record(InSession, frozen=True):
    role: Annotated[Role, mend(choices(Role))]
    text: Annotated[str, _text(LONGEST_QUERY)]
    paths: Paths = ()
    mode: Annotated[Mode, mend(choices(Mode))] | None = None
    scope: Annotated[Scope | None, mend('an object such as {"paths": ["src"]}')] = None


class Remember(InSession, frozen=True):
    key: _Key
    value: Annotated[str, _text(LONGEST_VALUE)]
    namespace: _Namespace = "preference"
    priority: Annotated[float, mend("a number; the higher stays", ge=-1e9, le=1e9)] = USUAL_PRIORITY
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
