"""Some clients send every argument, and leave those that they do not mean empty."""

from typing import Any

from msgspec import structs

from ctxmode.protocol.validation import Params

Json = dict[str, Any]

_FILLED_IN = {"scope", "budget", "lookup", "review"}  # a zero in any other object is meant
_LIMITS = {"workingSet", "paths", "name"}
_OTHER_WISHES = {"query", "lookup", "path", "textDocument", "editor"}


def without_empties(arguments: Json, kind: type[Params]) -> Json:
    """The arguments less the optional ones that are empty, unless that could widen a scope."""
    optional = {field.encode_name for field in structs.fields(kind) if not field.required}
    meant = {}
    for name, value in arguments.items():
        if name in _FILLED_IN and isinstance(value, dict):
            value = _meant_within(name, value, arguments)
        elif name == "paths" and _is_empty(value):
            value = []
        if value or name not in optional or (name, value) == ("priority", 0):
            meant[name] = value
    if "review" in optional and "review" not in meant and _means_review(arguments, meant):
        meant["review"] = {}
    return meant


def _meant_within(name: str, given: Json, arguments: Json) -> Json:
    meant = {key: value for key, value in given.items() if not _is_empty(value)}
    if name == "scope" and arguments.get("mode") == "scoped" and _LIMITS.isdisjoint(meant):
        # To drop the only limit would allow nearly everything. This way it is refused.
        limit = "name" if given.get("paths") is None else "paths"
        return meant | {key: given[key] for key in given.keys() & {limit}}
    if name == "budget" and "window" in meant and "tokens" not in meant:
        return meant | {key: given[key] for key in given.keys() & {"reserve"}}
    if name == "lookup" and "target" in given and "target" not in meant:
        # `kind` has no empty choice, so it says little. But a map needs no target.
        return meant if meant.get("kind") == "map" and not arguments.get("query") else {}
    return meant


def _means_review(arguments: Json, meant: Json) -> bool:
    """`{}` asks for a review, unless the client is seen to fill in and asks for something else."""
    if not isinstance(arguments.get("review"), dict):
        return False
    fills_in = any(
        value != meant.get(name) and value is not False and (name, value) != ("review", {})
        for name, value in arguments.items()
    )
    scope = meant.get("scope")
    is_for_working_set = isinstance(scope, dict) and "workingSet" in scope
    asks_else = _OTHER_WISHES & meant.keys() or is_for_working_set or meant.get("mode") == "reset"
    return not (fills_in and asks_else)


def _is_empty(value: object) -> bool:
    return not (any(value) if isinstance(value, list) else value)
