"""Reads `.ctxmode.toml`. It comes with the repository, so it can narrow and never widen."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from msgspec import field

from ctxmode.protocol.request import Scope
from ctxmode.protocol.validation import Params, describe, validate
from ctxmode.settings.roots import SETTINGS_FILE
from ctxmode_index.errors import UsageError
from ctxmode_index.policy import ExcludedError, names_exist, read_file
from ctxmode_index.text.decoding import decode_file

_LINE_NUMBER = re.compile(r"at line (\d+)")
_KEY = re.compile(r"^[ \t]*+(?:([\w.\"'-]{1,100})[ \t]*+[=:]|\[+([\w.-]{1,100}))", re.MULTILINE)


class _SettingsFile(Params, frozen=True):
    scopes: Annotated[dict[str, object], describe("tables such as [scopes.backend]")] = field(
        default_factory=dict
    )
    rules: Annotated[tuple[str, ...], describe("a list of sentences")] = ()


class Settings(Params, frozen=True):
    """A workspace folder's named scopes and rules."""

    scopes: dict[str, Scope] = field(default_factory=dict)
    rules: tuple[str, ...] = ()


def read_settings(root: Path) -> Settings:
    try:
        settings, is_guessed = _parse(read_file(root, SETTINGS_FILE))
        excluded = (each for scope in settings.scopes.values() for each in scope.exclude or ())
        if is_guessed and not names_exist(str(root), excluded):
            raise UsageError("it is in a code page that cannot be told. Save it as UTF-8.")
        return settings
    except FileNotFoundError:
        return Settings()
    except (ExcludedError, UsageError) as error:
        raise UsageError(f"{root / SETTINGS_FILE}: {error}") from None


@lru_cache(maxsize=16)
def _parse(content: bytes) -> tuple[Settings, bool]:
    """The settings, and whether their code page was guessed."""
    if (decoded := decode_file(content)) is None:
        raise UsageError("it is not text.")
    file = validate(_tables(decoded.text), _SettingsFile)
    scopes = {n: validate(table, Scope, within=f"scopes.{n}") for n, table in file.scopes.items()}
    for name, scope in scopes.items():
        if scope.name is not None or scope.folder is not None:
            raise UsageError(f"`scopes.{name}` cannot have `name` or `folder`. Give `paths`.")
    return Settings(scopes, file.rules), bool(decoded.guessed_encoding)


def _tables(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError("it is nested too deeply.") from None
    except ValueError as error:
        # TOML's own message has the line. The key is the last one up to there.
        line = _LINE_NUMBER.search(str(error))
        keys = _KEY.findall("\n".join(text.split("\n")[: int(line[1]) if line else None]))
        subject = f"`{''.join(keys[-1])}` is wrong" if keys else "it is not TOML"
        raise UsageError(f"{subject}: {error}.") from None
