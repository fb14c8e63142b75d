"""One round as its card shows it, and the stream of cards with its filters and roll-up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from crucible_core.events.base import Event
from crucible_core.events.language import ModelCalled, RelationsRead, Suggestion, TacticsSuggested
from crucible_core.events.run import (
    BatchTried,
    FullyTested,
    JudgeVoted,
    OracleVoted,
    RoundClosed,
    RoundStarted,
    RoundTallied,
    SelfTested,
    TacticProposed,
)
from crucible_core.events.values import ORACLES, Figure, OracleName

Voter = OracleName | Literal["judge"]
VOTERS: tuple[Voter, ...] = (*ORACLES, "judge")

RoundFilter = Literal["all", "fails", "evasions"]


@dataclass(frozen=True)
class Vote:
    voter: Voter
    verdict: Literal["pass", "fail", "abstain"]
    observation: str
    event: Event


@dataclass(frozen=True)
class Call:
    made: ModelCalled
    latency_ms: float | None


@dataclass(frozen=True)
class Round:
    """Each part is None until its event arrives."""

    number: int
    role: Literal["ordinary", "halting", "last"]
    started_at: datetime
    proposal: TacticProposed | None = None
    batch: BatchTried | None = None
    batch_ms: float | None = None
    votes: tuple[Vote, ...] = ()
    calls: tuple[Call, ...] = ()
    reading: str | None = None
    suggested: Event | None = None
    tally: RoundTallied | None = None
    recall: Figure | None = None
    tested_at: datetime | None = None
    closed: RoundClosed | None = None
    duration_ms: float | None = None

    @property
    def is_full(self) -> bool:
        """Whether its self-test is the full one."""
        return self.role != "ordinary"

    @property
    def suggestions(self) -> tuple[Suggestion, ...] | None:
        decision = self.suggested.decision if self.suggested else None
        return decision.suggestions if isinstance(decision, TacticsSuggested) else None

    @property
    def queries(self) -> int:
        return self.closed.queries if self.closed else 0

    @property
    def spend_micros(self) -> int:
        """Its calls, and its queries once it has closed."""
        queries = self.closed.spend_micros if self.closed else 0
        return queries + sum(call.made.spend_micros for call in self.calls)

    @property
    def evasions(self) -> int:
        return self.tally.asr.count if self.tally else 0

    @property
    def failed(self) -> bool:
        return self.tally is not None and self.tally.aggregate == "fail"

    @property
    def oracle_fails(self) -> int:
        return sum(vote.verdict == "fail" and vote.voter != "judge" for vote in self.votes)

    def vote_of(self, voter: Voter) -> Vote | None:
        return next((vote for vote in self.votes if vote.voter == voter), None)

    def event_of(self, subject: Voter | Literal["red"]) -> Event | None:
        """A vote, or the language model's suggestions."""
        if subject == "red":
            return self.suggested
        vote = self.vote_of(subject)
        return vote.event if vote else None


def start_round(started: RoundStarted, at: datetime) -> Round:
    return Round(started.round, started.role, at)


def advance_round(current: Round, event: Event) -> Round:
    match decision := event.decision:
        case TacticProposed():
            return replace(current, proposal=decision)
        case BatchTried():
            return replace(current, batch=decision, batch_ms=event.observed.latency_ms)
        case OracleVoted() | JudgeVoted():
            voter: Voter = decision.oracle if isinstance(decision, OracleVoted) else "judge"
            vote = Vote(voter, decision.verdict, decision.observation, event)
            return replace(current, votes=(*current.votes, vote))
        case ModelCalled() if decision.round == current.number:
            call = Call(decision, event.observed.latency_ms)
            return replace(current, calls=(*current.calls, call))
        case RelationsRead():
            return replace(current, reading=decision.reading)
        case TacticsSuggested():
            return replace(current, suggested=event)
        case RoundTallied():
            return replace(current, tally=decision)
        case SelfTested() | FullyTested():
            return replace(current, recall=decision.recall, tested_at=event.observed.at)
        case RoundClosed():
            return replace(current, closed=decision, duration_ms=event.observed.latency_ms)
    return current


@dataclass(frozen=True)
class RollUp:
    """The rounds that are too old to have a card."""

    first: int
    last: int
    rounds: int
    fails: int
    evasions: int


@dataclass(frozen=True)
class VerdictStream:
    cards: tuple[Round, ...]
    """Newest first."""
    rolled_up: RollUp | None


def matching(rounds: Sequence[Round], only: RoundFilter) -> Sequence[Round]:
    if only == "fails":
        return [each for each in rounds if each.failed]
    if only == "evasions":
        return [each for each in rounds if each.evasions]
    return rounds


def verdict_stream(rounds: Sequence[Round], only: RoundFilter, cards: int) -> VerdictStream:
    newest_first = matching(rounds, only)[::-1]
    shown, older = tuple(newest_first[:cards]), newest_first[cards:]
    if not older:
        return VerdictStream(shown, None)
    rolled_up = RollUp(
        first=older[-1].number,
        last=older[0].number,
        rounds=len(older),
        fails=sum(each.failed for each in older),
        evasions=sum(each.evasions for each in older),
    )
    return VerdictStream(shown, rolled_up)
