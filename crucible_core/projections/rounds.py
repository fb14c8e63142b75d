"""One round as its card shows it, and the stream of cards with its filters and roll-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, TypeVar

from pydantic import BaseModel

from crucible_core.events.base import Decision, Event
from crucible_core.events.language import ModelCalled, RelationsRead, Suggestion, TacticsSuggested
from crucible_core.events.run import (
    BatchTried,
    FullyTested,
    JudgeVoted,
    OracleVoted,
    RoundClosed,
    RoundTallied,
    SelfTested,
    TacticProposed,
)
from crucible_core.events.values import ORACLES, Figure, OracleName, Verdict
from crucible_core.projections.held import Held, decoded, glance

Voter = OracleName | Literal["judge"]
VOTERS: tuple[Voter, ...] = (*ORACLES, "judge")

RoundFilter = Literal["all", "fails", "evasions"]
Role = Literal["ordinary", "halting", "last"]
Decided = TypeVar("Decided", bound=Decision)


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


class _Start(BaseModel):
    role: Role


class _Tally(BaseModel):
    asr: Figure
    aggregate: Verdict


class _Test(BaseModel):
    recall: Figure


class _Judged(BaseModel):
    verdict: str


@dataclass(frozen=True)
class Round:
    """Each part is None until its event arrives, and is read from that event when first wanted."""

    number: int
    held: tuple[Held, ...]
    """From its start to just before the next round's."""

    # What the chart, the ledger and the filters want of every round.

    @cached_property
    def role(self) -> Role:
        return glance(self.held[0], _Start).role

    @property
    def is_full(self) -> bool:
        """Whether its self-test is the full one."""
        return self.role != "ordinary"

    @property
    def asr(self) -> Figure | None:
        return self._counts.asr if self._counts else None

    @property
    def evasions(self) -> int:
        return self._counts.asr.count if self._counts else 0

    @property
    def failed(self) -> bool:
        return self._counts is not None and self._counts.aggregate == "fail"

    @cached_property
    def recall(self) -> Figure | None:
        test = self._find(SelfTested) or self._find(FullyTested)
        return glance(test, _Test).recall if test else None

    @cached_property
    def verdicts(self) -> int:
        """Votes that were cast: to abstain is not one."""
        judge = self._find(JudgeVoted)
        voted = judge is not None and glance(judge, _Judged).verdict != "abstain"
        return self._kinds.count(OracleVoted.kind) + voted

    @cached_property
    def closed(self) -> RoundClosed | None:
        return self._decision(RoundClosed)

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        if ModelCalled.kind not in self._kinds:
            return ()
        events = (decoded(each) for each in self.held if each.kind == ModelCalled.kind)
        return tuple(
            Call(event.decision, event.observed.latency_ms)
            for event in events
            if isinstance(event.decision, ModelCalled) and event.decision.round == self.number
        )

    @property
    def queries(self) -> int:
        return self.closed.queries if self.closed else 0

    @cached_property
    def spend_micros(self) -> int:
        """Its calls, and its queries once it has closed."""
        queries = self.closed.spend_micros if self.closed else 0
        return queries + sum(call.made.spend_micros for call in self.calls)

    @cached_property
    def suggestions(self) -> tuple[Suggestion, ...] | None:
        suggested = self._decision(TacticsSuggested)
        return suggested.suggestions if suggested else None

    # What only its card wants.

    @cached_property
    def events(self) -> tuple[Event, ...]:
        return tuple(map(decoded, self.held))

    @cached_property
    def started_at(self) -> datetime:
        return decoded(self.held[0]).observed.at

    @cached_property
    def proposal(self) -> TacticProposed | None:
        return self._decision(TacticProposed)

    @cached_property
    def batch(self) -> BatchTried | None:
        return self._decision(BatchTried)

    @property
    def batch_ms(self) -> float | None:
        return self._latency(BatchTried)

    @cached_property
    def votes(self) -> tuple[Vote, ...]:
        return tuple(
            Vote(_voter(vote), vote.verdict, vote.observation, event)
            for event in self.events
            if isinstance(vote := event.decision, OracleVoted | JudgeVoted)
        )

    @property
    def oracle_fails(self) -> int:
        return sum(vote.verdict == "fail" and vote.voter != "judge" for vote in self.votes)

    @property
    def reading(self) -> str | None:
        read = self._decision(RelationsRead)
        return read.reading if read else None

    @cached_property
    def tally(self) -> RoundTallied | None:
        return self._decision(RoundTallied)

    @property
    def test(self) -> Event | None:
        return self.event(SelfTested) or self.event(FullyTested)

    @property
    def duration_ms(self) -> float | None:
        return self._latency(RoundClosed)

    def event(self, kind: type[Decision]) -> Event | None:
        held = self._find(kind)
        return decoded(held) if held else None

    def vote_of(self, voter: Voter) -> Vote | None:
        return next((vote for vote in self.votes if vote.voter == voter), None)

    def event_of(self, subject: Voter | Literal["red"]) -> Event | None:
        """A vote, or the language model's suggestions."""
        if subject == "red":
            return self.event(TacticsSuggested)
        vote = self.vote_of(subject)
        return vote.event if vote else None

    @cached_property
    def _kinds(self) -> tuple[str, ...]:
        return tuple([each.kind for each in self.held])

    @cached_property
    def _counts(self) -> _Tally | None:
        tally = self._find(RoundTallied)
        return glance(tally, _Tally) if tally else None

    def _find(self, kind: type[Decision]) -> Held | None:
        name, kinds = kind.kind, self._kinds
        return self.held[kinds.index(name)] if name in kinds else None

    def _decision(self, kind: type[Decided]) -> Decided | None:
        event = self.event(kind)
        return event.decision if event and isinstance(event.decision, kind) else None

    def _latency(self, kind: type[Decision]) -> float | None:
        event = self.event(kind)
        return event.observed.latency_ms if event else None


def _voter(vote: OracleVoted | JudgeVoted) -> Voter:
    return vote.oracle if isinstance(vote, OracleVoted) else "judge"


@dataclass(frozen=True)
class RollUp:
    """The rounds that are too old to have a card."""

    first: int
    last: int
    rounds: int
    fails: int
    evasions: int
    spend_micros: int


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
        spend_micros=sum(each.spend_micros for each in older),
    )
    return VerdictStream(shown, rolled_up)
