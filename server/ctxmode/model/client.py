"""Streams from an OpenAI-compatible endpoint."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import httpx
import msgspec
from msgspec import Struct

from ctxmode.protocol.answer import ChatMessage
from ctxmode.protocol.request import LONGEST_QUERY
from ctxmode.redaction import redact_prose
from ctxmode.settings.user import ModelSettings
from ctxmode_index.errors import OperationError, UsageError
from ctxmode_index.locations import user_settings_file

CONNECT_SECONDS = 10
LONGEST_COMPLAINT = 300  # characters of an endpoint's own words
LONGEST_EVENT = 16 << 20  # bytes
SHORTEST_SECRET = 8  # a local model's key may be "none", which an answer may well say
_ADVICE = {
    401: "Check CTXMODE_API_KEY.",
    403: "Check CTXMODE_API_KEY.",
    404: "Check CTXMODE_MODEL, and that CTXMODE_ENDPOINT ends as the service says, often with /v1.",
    429: "That is its rate limit or quota. Try again later.",
}


class StreamChunk(NamedTuple):
    """A part of an answer."""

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
    """The user's model. Making one checks its settings, and connects nowhere."""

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
        basic = b64encode(f"{url.username}:{url.password}".encode()).decode() * bool(url.userinfo)
        in_query = [value for _, value in url.params.multi_items() if len(value) > 10]
        secrets = settings.key.strip(), basic, url.password or url.username, *in_query
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        try:
            self._proxy = httpx.Proxy(settings.proxy) if settings.proxy else None
        except (ValueError, httpx.InvalidURL):
            raise UsageError(
                f"`proxy` under [model] in {user_settings_file()} is no URL."
            ) from None

    @property
    def secrets(self) -> list[str]:
        """What the endpoint is told in confidence, and may say again in any answer."""
        return [each for each in self._secrets if len(each) >= SHORTEST_SECRET]

    def stream(
        self, messages: Sequence[ChatMessage], most_tokens: int | None
    ) -> Iterator[StreamChunk]:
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
                trust_env=False,  # and so would a proxy that the environment names
                proxy=self._proxy,
                verify=httpx.create_ssl_context(),  # which still heeds SSL_CERT_FILE
            ) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield from self._parts(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise self._failure("cannot be reached", error, "Check that it is running.") from None
        except httpx.TimeoutException:
            advice = (
                f"Try again, or raise `timeoutSeconds` under [model] in {user_settings_file()}."
            )
            raise self._failure("timed out", f"nothing came for {seconds:g} s", advice) from None
        except (httpx.HTTPError, OSError) as error:
            raise self._failure("broke off its stream", error, "Try again.") from None

    def _parts(self, response: httpx.Response) -> Iterator[StreamChunk]:
        is_whole, length = False, 0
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
                text = (choice.delta and choice.delta.content) or ""
                if (length := length + len(text)) > LONGEST_QUERY:
                    cause = f"its answer passed {LONGEST_QUERY:,} characters"
                    raise self._failure("did not stop", cause, "Give `maxTokens`.")
                yield StreamChunk(text, choice.finish_reason)
        if not is_whole:
            advice = "Try again, and check that the endpoint streams chat completions."
            raise self._failure("broke off its stream", "it ended before the answer did", advice)

    def _refusal(self, response: httpx.Response) -> OperationError:
        advice = _ADVICE.get(
            response.status_code, "Check the endpoint, and that the budget fits it."
        )
        if (wait := response.headers.get("Retry-After", "")).isdecimal():
            advice += f" It asks for a wait of {wait} s."
        said = _complaint(next(response.iter_bytes(1 << 16), b"")) or response.reason_phrase
        return self._failure(f"answered {response.status_code}", said, advice)

    def _failure(self, what: str, cause: object, advice: str) -> OperationError:
        said = redact_prose(str(cause), self._secrets)  # some services quote a key that they refuse
        return OperationError(f"{self._name} {what} ({said[:LONGEST_COMPLAINT]}). {advice}")


def _lines(response: httpx.Response) -> Iterator[bytes]:
    """httpx's own would also split at U+2028, which JSON may hold unescaped."""
    rest = b""
    for received in response.iter_bytes():
        *whole, rest = (rest + received).split(b"\n")
        yield from whole
        if len(rest) > LONGEST_EVENT:
            raise httpx.DecodingError("an event has no end")
    yield rest


def _complaint(body: bytes) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return " ".join(body.decode(errors="replace").split())
