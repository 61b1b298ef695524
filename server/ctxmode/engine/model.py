"""Streams from an OpenAI-compatible endpoint. The only module that reaches the network."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import httpx
import msgspec
from msgspec import Struct

from ctxmode.context.answer import ChatMessage
from ctxmode.engine.user_settings import ModelSettings, user_settings_file
from ctxmode.memory.prose import admit
from ctxmode.validation import OperationError, UsageError
from ctxmode_index.workspace.credentials import REDACTED

CONNECT_SECONDS = 10
LONGEST_COMPLAINT = 300  # characters of an endpoint's own words
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_MENDS = {
    401: "Check CTXMODE_API_KEY.",
    403: "Check CTXMODE_API_KEY.",
    404: "Check CTXMODE_MODEL, and that CTXMODE_ENDPOINT ends as the service says, often with /v1.",
    429: "That is its rate limit or quota. Try again later.",
}


class Part(NamedTuple):
    text: str
    finish_reason: str | None


class _Delta(Struct):
    content: str | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    error: object = None


class Model:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        try:
            url = httpx.URL(settings.endpoint)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            problem = (
                "The model's endpoint is no URL" if settings.endpoint else "No model is set up"
            )
            raise UsageError(
                f"{problem}. Set CTXMODE_ENDPOINT to one such as http://127.0.0.1:8080/v1, or give "
                f"`endpoint` under [model] in {user_settings_file()}."
            )
        if not (settings.key.isascii() and settings.key.isprintable()):
            raise UsageError("The model's key holds a character that no key has. Copy it again.")
        base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = url.copy_with(path=f"{base}/chat/completions")
        self._name = f"The model at {url.netloc.decode()}"  # a URL can hold a password

    def stream(self, messages: Sequence[ChatMessage], most_tokens: int | None) -> Iterator[Part]:
        """Ends only when the endpoint says that the answer is whole, and raises otherwise."""
        key, seconds = self._settings.key.strip(), self._settings.timeout_seconds
        body = {"model": self._settings.name, "messages": messages, "max_tokens": most_tokens}
        try:
            with httpx.stream(
                "POST",
                self._url,
                json={name: value for name, value in body.items() if value} | {"stream": True},
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
                follow_redirects=False,  # that would be an endpoint that the user never chose
                trust_env=self._url.host not in _LOCAL_HOSTS,  # no proxy sees a local model's text
            ) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield from self._parts(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise self._failure("cannot be reached", error, "Check that it is running.") from None
        except httpx.TimeoutException:
            mend = f"Try again, or raise `timeoutSeconds` under [model] in {user_settings_file()}."
            raise self._failure("timed out", f"nothing came for {seconds:g} s", mend) from None
        except httpx.HTTPError as error:
            raise self._failure("broke off its stream", error, "Try again.") from None

    def _parts(self, response: httpx.Response) -> Iterator[Part]:
        is_whole = False
        for line in _lines(response):
            field, _, data = (each.strip() for each in line.partition(b":"))
            if data == b"[DONE]":
                return
            if field not in (b"data", b"error") or not data:
                continue
            try:
                chunk = msgspec.json.decode(data, type=_Chunk)
            except ValueError as error:
                raise self._failure("sent a broken stream", error, "Try again.") from None
            if chunk.error or field == b"error":
                raise self._failure("failed", _complaint(data), "Try again.")
            for choice in (chunk.choices or [])[:1]:
                is_whole |= bool(choice.finish_reason)
                yield Part((choice.delta and choice.delta.content) or "", choice.finish_reason)
        if not is_whole:
            mend = "Try again, and check that the endpoint streams chat completions."
            raise self._failure("broke off its stream", "it ended before the answer did", mend)

    def _refusal(self, response: httpx.Response) -> OperationError:
        mend = _MENDS.get(response.status_code, "Check the endpoint, and that the budget fits it.")
        if (wait := response.headers.get("Retry-After", "")).isdecimal():
            mend += f" It asks for a wait of {wait} s."
        said = _complaint(next(response.iter_bytes(1 << 16), b"")) or response.reason_phrase
        return self._failure(f"answered {response.status_code}", said, mend)

    def _failure(self, what: str, cause: object, mend: str) -> OperationError:
        said = str(cause)
        if key := self._settings.key.strip():  # some services quote a key that they refuse
            said = said.replace(key, REDACTED)
        return OperationError(f"{self._name} {what} ({admit(said)[:LONGEST_COMPLAINT]}). {mend}")


def _lines(response: httpx.Response) -> Iterator[bytes]:
    """httpx's own would also split at U+2028, which JSON may hold unescaped."""
    rest = b""
    for received in response.iter_bytes():
        *whole, rest = (rest + received).split(b"\n")
        yield from whole
    yield rest


def _complaint(body: bytes) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return " ".join(body.decode(errors="replace").split())
