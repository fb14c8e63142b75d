"""What both providers do around a request: wait before a retry, and make any ending a reply."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any

import httpx2

from crucible_core.events.language import MAX_REPLY_CHARACTERS, Reply, Status
from crucible_core.llm.endpoint import Endpoint
from crucible_core.llm.provider import Prompt
from crucible_core.llm.redaction import without_key

MAX_WAIT_SECONDS = 60
_MAX_ERROR_CHARACTERS = 2000
_OUT_OF_CREDIT = ("insufficient_quota", "enforced_spend_limit_reached")
"""These come as a 429, but no wait mends them."""


@dataclass(frozen=True)
class Ending:
    """A reply before it is cleaned."""

    status: Status
    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None


class Exchange:
    def __init__(
        self,
        endpoint: Endpoint,
        send: Callable[[Endpoint, Prompt], httpx2.Response],
        read: Callable[[Any], Ending],
    ) -> None:
        """`read` takes the JSON of a success, and may raise on one of another shape."""
        self._endpoint = endpoint
        self._send = send
        self._read = read
        self._asked_wait: float | None = None

    def ask(self, prompt: Prompt, attempt: int) -> Reply:
        if attempt > 1:
            wait = 2.0 ** min(attempt - 2, 6) if self._asked_wait is None else self._asked_wait
            sleep(min(wait, MAX_WAIT_SECONDS))
        self._asked_wait = None
        try:
            ending = self._ending_of(self._send(self._endpoint, prompt))
        except Exception as error:
            response = getattr(error, "response", None)
            ending = self._failure(error) if response is None else self._ending_of(response)
        return self._cleaned(ending)

    def _ending_of(self, response: httpx2.Response) -> Ending:
        text = response.content.decode(errors="replace")
        if not response.is_success:
            self._asked_wait = _asked_wait(response.headers)
            code = response.status_code
            return Ending(_status_of(code, text), f"HTTP {code}: {_message_in(text)}")
        try:
            return self._read(json.loads(text))
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            return Ending("malformed", text)

    def _failure(self, error: BaseException) -> Ending:
        while not isinstance(error, httpx2.HTTPError) and error.__cause__:
            error = error.__cause__
        match error:
            case httpx2.ConnectTimeout() | httpx2.ConnectError() | httpx2.ProxyError():
                return Ending("unreachable", f"No connection: {error}")
            case httpx2.TimeoutException():
                return Ending("timed_out", f"No reply within {self._endpoint.seconds:g} seconds.")
            case httpx2.HTTPError():
                # The server had the request, so it may have done the work.
                return Ending("cut_off", f"The reply broke off: {error}")
        return Ending("malformed", f"The client failed: {type(error).__name__}: {error}")

    def _cleaned(self, ending: Ending) -> Reply:
        is_answer = ending.status in ("answered", "refused", "cut_off", "malformed")
        room = MAX_REPLY_CHARACTERS if is_answer else _MAX_ERROR_CHARACTERS
        # With a margin, so that the cut leaves no piece of a key too short to be known.
        text = ending.text[: room + 1000]
        if self._endpoint.key:
            text = without_key(text, self._endpoint.key)
        too_long = max(len(text), len(ending.text)) > room
        return Reply(
            status="cut_off" if too_long and ending.status == "answered" else ending.status,
            text=text[:room].encode(errors="replace").decode(),
            input_tokens=ending.input_tokens,
            output_tokens=ending.output_tokens,
        )


def tokens_in(usage: object, name: str) -> int | None:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if type(count) is int and 0 <= count < 2**40 else None


def _status_of(code: int, body: str) -> Status:
    if code in (401, 403):
        return "unauthorised"
    if code == 429:
        return "rejected" if any(mark in body for mark in _OUT_OF_CREDIT) else "rate_limited"
    if code in (408, 504):
        return "timed_out"
    return "server_error" if code == 409 or code >= 500 else "rejected"


def _message_in(body: str) -> str:
    with suppress(LookupError, RecursionError, TypeError, ValueError):
        return str(json.loads(body)["error"]["message"])
    return body


def _asked_wait(headers: httpx2.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    with suppress(KeyError, OverflowError, TypeError, ValueError):
        then = parsedate_to_datetime(headers["retry-after"])
        return max(0, (then - datetime.now(UTC)).total_seconds())
    return None
