"""The events of a run that has a language model. None of them enters ASR or a vote count of the
oracles, and only a valid tactic can bear on recall, by lowering it."""

from typing import Annotated, Literal

from pydantic import Field

from crucible_core.events.base import Decision
from crucible_core.events.values import Count, Record, Sha256, Tactic

Role = Literal["red", "reading", "judge", "blue"]
Status = Literal[
    "answered",
    "refused",
    "cut_off",
    "malformed",
    "unauthorised",
    "rate_limited",
    "server_error",
    "rejected",
    "timed_out",
    "unreachable",
]
Problem = Literal["no_moves", "too_many_moves", "fixed_column", "out_of_range"]
MAX_REPLY_CHARACTERS = 100_000


class Reply(Record):
    """What a provider gave. It is kept as a blob, and a rerun uses it again."""

    status: Status
    text: Annotated[str, Field(max_length=MAX_REPLY_CHARACTERS)]
    """The raw answer, or the server's error."""
    input_tokens: Count | None = None
    """None where the server did not say."""
    output_tokens: Count | None = None


class ModelCalled(Decision):
    """One request. A retry is another."""

    kind = "llm.called"

    round: Count
    role: Role
    attempt: Count
    prompt: Sha256
    """The names of two blobs."""
    reply: Sha256
    status: Status
    """The provider's, or `malformed` for an answer that is not what was asked for."""
    input_tokens: Count
    output_tokens: Count
    estimated: bool
    """The server may have done the work but gave no usable count, so the worst case is billed."""
    spend_micros: Count


class Suggestion(Record):
    """A tactic from the language model, tried on the attack fold beside the agent's own."""

    tactic: Tactic | None
    """None if the spec does not allow it."""
    problem: Problem | None
    slipped: Count
    rows: Count


class TacticsSuggested(Decision):
    """Those that slip join the catalog. Empty if the model gave no answer."""

    kind = "llm.suggested"

    round: Count
    suggestions: Annotated[tuple[Suggestion, ...], Field(max_length=16)]

    @property
    def slipping(self) -> list[Tactic]:
        return [each.tactic for each in self.suggestions if each.tactic and each.slipped]


class RelationsRead(Decision):
    """The model's reading of the metamorphic results. It narrates, and never votes."""

    kind = "llm.read"

    round: Count
    reading: Annotated[str, Field(max_length=1000)]
