"""Checks what callers send, and words each refusal so that it names the field and the fix."""

import re
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ctxmode_index.errors import UsageError

T = TypeVar("T")
P = TypeVar("P", bound="Params")

_MESSAGE = re.compile(r"(?P<problem>.*?)(?: - at (?:`key` in )?`\$(?P<path>.*)`)?", re.DOTALL)
_FIELD = re.compile(
    r"Object (?P<what>contains unknown|missing required) field `(?P<name>.*)`", re.S
)
_STEP = re.compile(r"\.(\w+)|\[[^\]]*\]")


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """What a caller sends. A field's description completes the advice "Give ..."."""


def describe(description: str, **constraints: Any) -> msgspec.Meta:
    return msgspec.Meta(description=description, **constraints)


def validate(data: object, kind: type[T], *, within: str = "") -> T:
    """`within` is put before the names of the fields, for data that is part of something."""
    try:
        return msgspec.convert({} if data is None else data, kind)
    except msgspec.ValidationError as error:
        raise UsageError(_explain(str(error), inspect.type_info(kind), within)) from None


def parse(params: object, kind: type[P]) -> P:
    """A request's parameters. Some clients can only leave a field out by making it null."""
    if isinstance(params, dict):
        known = kind.__struct_encode_fields__
        params = {k: v for k, v in params.items() if v is not None or k not in known}
    return validate(params, kind)


def one_of(wrong: str, choices: list[str]) -> str:
    close = get_close_matches(wrong, choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}."


def _explain(message: str, root: inspect.Type, within: str) -> str:
    parts = _MESSAGE.fullmatch(message)
    assert parts
    problem, path = parts["problem"], parts["path"] or ""
    if field := _FIELD.fullmatch(problem):
        owner, _ = _follow(root, path)
        path, problem = f"{path}.{field['name']}", "is required"
        if field["what"] == "contains unknown" and isinstance(owner, inspect.StructType):
            choices = [each.encode_name for each in owner.fields]
            return f"`{(within + path).lstrip('.')}` is unknown. {one_of(field['name'], choices)}"
    else:
        problem = f"is wrong: {problem[0].lower()}{problem[1:]}"
    _, description = _follow(root, path)
    sentence = f"`{(within + path).lstrip('.') or 'params'}` {problem}."
    return f"{sentence} Give {description}." if description else sentence


def _follow(kind: inspect.Type, path: str) -> tuple[inspect.Type, str | None]:
    """The type at the end of a path, and the last description on the way there."""
    kind, description = _unwrap(kind, None)
    for name in _STEP.findall(path):
        if isinstance(kind, inspect.StructType):
            kind = next((field.type for field in kind.fields if field.encode_name == name), kind)
        else:
            kind = getattr(kind, "item_type", None) or getattr(kind, "value_type", kind)
        kind, description = _unwrap(kind, description)
    return kind, description


def _unwrap(kind: inspect.Type, description: str | None) -> tuple[inspect.Type, str | None]:
    if isinstance(kind, inspect.Metadata):
        return _unwrap(kind.type, (kind.extra_json_schema or {}).get("description", description))
    if isinstance(kind, inspect.UnionType):
        return _unwrap(kind.types[0], description)
    return kind, description
