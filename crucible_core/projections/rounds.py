"""One round as its card shows it, and the stream of cards with its filters and roll-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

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
from crucible_core.projections.held import Decided, Held, decision_of, decoded, glance

Voter = OracleName | Literal["judge"]
VOTERS: tuple[Voter, ...] = (*ORACLES, "judge")

RoundFilter = Literal["all", "fails", "evasions"]
Role = Literal["ordinary", "halting", "last"]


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


class Point(NamedTuple):
    round: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Round:
    """Each part is None until its event arrives.

    The fields are what the chart, the ledger and the filters want of every round. What only its
    card wants is read from its events when asked for.
    """

    number: int
    held: tuple[Held, ...]
    """From its start to just before the next round's."""
    role: Role
    evasions: int
    failed: bool
    asr_point: Point | None
    recall_point: Point | None
    verdicts: int
    """Votes that were cast: to abstain is not one."""
    calls: tuple[Call, ...]
    suggestions: tuple[Suggestion, ...] | None
    closed: RoundClosed | None
    queries: int
    spend_micros: int
    """Its calls, and its queries once it has closed."""

    @property
    def is_full(self) -> bool:
        """Whether its self-test is the full one."""
        return self.role != "ordinary"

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
    def asr(self) -> Figure | None:
        return self.tally.asr if self.tally else None

    @cached_property
    def test(self) -> Event | None:
        return self.event(SelfTested) or self.event(FullyTested)

    @property
    def recall(self) -> Figure | None:
        tested = self.test.decision if self.test else None
        return tested.recall if isinstance(tested, SelfTested | FullyTested) else None

    @property
    def duration_ms(self) -> float | None:
        return self._latency(RoundClosed)

    def event(self, kind: type[Decision]) -> Event | None:
        held = next((each for each in self.held if each.kind == kind.kind), None)
        return decoded(held) if held else None

    def vote_of(self, voter: Voter) -> Vote | None:
        return next((vote for vote in self.votes if vote.voter == voter), None)

    def event_of(self, subject: Voter | Literal["red"]) -> Event | None:
        """A vote, or the language model's suggestions."""
        if subject == "red":
            return self.event(TacticsSuggested)
        vote = self.vote_of(subject)
        return vote.event if vote else None

    def _decision(self, kind: type[Decided]) -> Decided | None:
        return decision_of(kind, self.event(kind))

    def _latency(self, kind: type[Decision]) -> float | None:
        event = self.event(kind)
        return event.observed.latency_ms if event else None


def round_of(number: int, held: tuple[Held, ...]) -> Round:
    kinds = [each.kind for each in held]
    one = dict(zip(kinds, held, strict=True)).get
    tallied, judged = one(RoundTallied.kind), one(JudgeVoted.kind)
    tested = one(SelfTested.kind) or one(FullyTested.kind)
    tally = glance(tallied, _Tally) if tallied else None
    asr, recall = tally.asr if tally else None, glance(tested, _Test).recall if tested else None
    has_judged = judged is not None and glance(judged, _Judged).verdict != "abstain"
    calls = _calls(number, held) if one(ModelCalled.kind) else ()
    suggested = decision_of(TacticsSuggested, one(TacticsSuggested.kind))
    closed = decision_of(RoundClosed, one(RoundClosed.kind))
    paid = sum(call.made.spend_micros for call in calls)
    return Round(
        number=number,
        held=held,
        role=glance(held[0], _Start).role,
        evasions=asr.count if asr else 0,
        failed=tally is not None and tally.aggregate == "fail",
        asr_point=_point(number, asr),
        recall_point=_point(number, recall),
        verdicts=kinds.count(OracleVoted.kind) + has_judged,
        calls=calls,
        suggestions=suggested.suggestions if suggested else None,
        closed=closed,
        queries=closed.queries if closed else 0,
        spend_micros=paid + (closed.spend_micros if closed else 0),
    )


def _calls(number: int, held: tuple[Held, ...]) -> tuple[Call, ...]:
    events = (decoded(each) for each in held if each.kind == ModelCalled.kind)
    return tuple(
        Call(event.decision, event.observed.latency_ms)
        for event in events
        if isinstance(event.decision, ModelCalled) and event.decision.round == number
    )


def _point(number: int, figure: Figure | None) -> Point | None:
    if figure is None or figure.value is None or figure.low is None or figure.high is None:
        return None
    return Point(number, figure.value, figure.low, figure.high)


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
