"""Asking a language model within a ceiling. Every request is paid for and recorded."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from time import perf_counter
from typing import TypeVar

from crucible_core.events.language import ModelCalled, Reply, Role, Status
from crucible_core.events.values import LanguageModel
from crucible_core.llm.answers import Answer, read_answer
from crucible_core.llm.provider import Prompt, Provider
from crucible_core.llm.purse import Purse
from crucible_core.policy.ledger import token_cost
from crucible_core.store.canonical import canonical

Wanted = TypeVar("Wanted", bound=Answer)

ATTEMPTS = 3
GIVE_UP_AFTER = 3
"""Questions in a row that the server did not answer."""
_FRAMING_TOKENS = 1_000
"""What a provider may add to a prompt. For the rest, no token is shorter than a byte."""
_WORTH_A_RETRY = {"rate_limited", "server_error", "timed_out", "unreachable"}
_NO_WORK_DONE = {"unauthorised", "rate_limited", "server_error", "rejected", "unreachable"}


@dataclass(frozen=True)
class Call:
    record: ModelCalled
    latency_ms: float
    blobs: tuple[bytes, bytes]
    """The prompt and the reply."""


class Counsel:
    def __init__(
        self, model: LanguageModel, provider: Provider, purse: Purse, checkpoint: Callable[[], None]
    ) -> None:
        self._checkpoint = checkpoint
        self.model = model
        self._provider = provider
        self._purse = purse
        self._calls: list[Call] = []
        self._silences = 0
        self._overran = False
        """The server counted more than it was allowed, so no ceiling can be kept with it."""
        self.status: Status = "answered"
        """Of the last request."""

    def ask(self, number: int, role: Role, prompt: Prompt, wanted: type[Wanted]) -> Wanted | None:
        """None if there is no usable answer, and `status` says why. Raises CeilingReached."""
        if self._silences >= GIVE_UP_AFTER or self._overran or self.status == "unauthorised":
            return None
        for attempt in range(1, ATTEMPTS + 1):
            answer = self._request(number, role, prompt, attempt)
            if self._overran or self.status not in _WORTH_A_RETRY:
                break
        broke_off = self.status != "answered" and self._calls[-1].record.estimated
        silent = broke_off or self.status in (*_WORTH_A_RETRY, "rejected")
        self._silences = self._silences + 1 if silent else 0
        return answer if isinstance(answer, wanted) else None

    def take_calls(self) -> list[Call]:
        """Those made since this was last asked."""
        calls, self._calls = self._calls, []
        return calls

    def _request(self, number: int, role: Role, prompt: Prompt, attempt: int) -> Answer | None:
        self._checkpoint()
        content = prompt.content
        worst = (len(content) + _FRAMING_TOKENS, prompt.max_tokens)
        self._purse.require(token_cost(*worst, self.model))
        start = perf_counter()
        reply = self._provider.ask(prompt, attempt)
        latency_ms = round((perf_counter() - start) * 1000, 3)
        answer = read_answer(role, reply.text) if reply.status == "answered" else None
        self.status = "malformed" if reply.status == "answered" and not answer else reply.status
        counted = _counted(reply, worst)
        tokens = counted or worst
        self._overran |= counted is None and reply.output_tokens is not None
        blobs = (content, reply_bytes(reply))
        record = ModelCalled(
            round=number,
            role=role,
            attempt=attempt,
            prompt=sha256(blobs[0]).hexdigest(),
            reply=sha256(blobs[1]).hexdigest(),
            status=self.status,
            input_tokens=tokens[0],
            output_tokens=tokens[1],
            estimated=counted is None,
            spend_micros=token_cost(*tokens, self.model),
        )
        self._purse.pay(record.spend_micros)
        self._calls.append(Call(record, latency_ms, blobs))
        return answer


def _counted(reply: Reply, worst: tuple[int, int]) -> tuple[int, int] | None:
    if reply.input_tokens is None or reply.output_tokens is None:
        return (0, 0) if reply.status in _NO_WORK_DONE else None
    is_possible = reply.input_tokens <= worst[0] and reply.output_tokens <= worst[1]
    return (reply.input_tokens, reply.output_tokens) if is_possible else None


def reply_bytes(reply: Reply) -> bytes:
    return canonical(reply.model_dump())


class Recorded:
    """Gives a run's replies again, in order. Once they are used up, it asks `then` or nobody."""

    def __init__(self, replies: Iterable[bytes], then: Provider | None = None) -> None:
        self._replies = iter(replies)
        self._then = then
        self.reused = 0

    def ask(self, prompt: Prompt, attempt: int) -> Reply:
        recorded = next(self._replies, None)
        if recorded is None and self._then:
            return self._then.ask(prompt, attempt)
        try:
            reply = Reply.model_validate_json(recorded or b"")
        except ValueError:
            # Its hash is then not the recorded one, which a rerun reports.
            return Reply(status="unreachable", text="No reply is on record.")
        self.reused += 1
        return reply
