"""The user's own settings. Nothing in a repository, and no request, can name an endpoint."""

import os
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from msgspec import field
from msgspec.structs import replace

from ctxmode.protocol.conversations import Lifetime, Namespace
from ctxmode.protocol.request import ConversationOptions
from ctxmode.protocol.validation import Params, describe, validate
from ctxmode_index.errors import UsageError
from ctxmode_index.locations import user_settings_file
from ctxmode_index.policy import settings_file_for
from ctxmode_index.text.decoding import decode

_VARIABLES = {"endpoint": "CTXMODE_ENDPOINT", "name": "CTXMODE_MODEL", "key": "CTXMODE_API_KEY"}
_Capacity = Annotated[int, describe("from 1 to 1,000 facts", ge=1, le=1000)]
_BY_NAMESPACE = describe("a table whose keys are preference, goal, state or glossary")


class ModelSettings(Params, frozen=True):
    """`[model]`: the endpoint to ask."""

    endpoint: Annotated[str, describe("a URL such as http://127.0.0.1:8080/v1")] = ""
    name: Annotated[str, describe("the model's name at that endpoint")] = ""
    key: Annotated[str, describe("the API key, as text")] = ""
    proxy: Annotated[str, describe("a URL such as http://proxy.example:3128")] = ""
    timeout_seconds: Annotated[float, describe("from 0.1 to 3,600 seconds", ge=0.1, le=3600)] = 120
    summaries: Annotated[bool, describe("true or false")] = False


class FileSettings(Params, frozen=True):
    """`[files]`, which the exclusion policy applies."""

    allow: Annotated[tuple[str, ...], describe("a list of files, folders or globs")] = ()


class UserSettings(Params, frozen=True):
    """All of `config.toml`."""

    model: ModelSettings = ModelSettings()
    files: FileSettings = FileSettings()
    conversation: ConversationOptions = ConversationOptions()
    capacity: Annotated[dict[Namespace, _Capacity], _BY_NAMESPACE] = field(default_factory=dict)
    lifetime: Annotated[dict[Namespace, Lifetime], _BY_NAMESPACE] = field(default_factory=dict)


def read_user_settings(roots: Iterable[str] = ()) -> UserSettings:
    """Whoever is going to reach the model gives the workspace's folders."""
    file = user_settings_file()
    try:
        settings = _parse(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        settings = UserSettings()
    except (OSError, UsageError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{file}: {error}") from None
    model = settings.model
    given = {name: value for name, v in _VARIABLES.items() if (value := os.environ.get(v))}
    if model != ModelSettings() and not all(settings_file_for(Path(r)) for r in roots if r):
        if "endpoint" not in given:
            raise UsageError(
                f"[model] in {file} is not used, since that file is inside the workspace. "
                "Set CTXMODE_ENDPOINT, or point CTXMODE_HOME elsewhere."
            )
        model = ModelSettings()
    if model.endpoint not in ("", given.get("endpoint", model.endpoint)):
        given.setdefault("key", "")  # the file's key is for the file's endpoint
    return replace(settings, model=replace(model, **given))


@lru_cache(maxsize=4)
def _parse(content: bytes) -> UserSettings:
    if (text := decode(content)) is None:
        raise UsageError("it is not text.")
    return validate(tomllib.loads(text), UserSettings)
