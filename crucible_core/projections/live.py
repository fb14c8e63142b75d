"""The run view's state: a fold of one run's events, whether it is under way or long over."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Literal, TypeVar

from crucible_core.events.base import Decision, Event, Provenance
from crucible_core.events.blue import HaltLifted
from crucible_core.events.run import (
    Advised,
    FoldsDealt,
    FullyTested,
    ModelChecked,
    RoundStarted,
    RunConcluded,
    RunOpened,
    RunStopped,
    TacticCatalogued,
    TacticProposed,
    VerifierBuilt,
)
from crucible_core.events.values import FigureName, Outcome, Tactic
from crucible_core.events.workspace import AboutRun, HaltRaised, RunSealed
from crucible_core.projections.health import COMPONENTS, Health, health_shown_by
from crucible_core.projections.ledger import BILLED, Billed, Ledger, ledger_of
from crucible_core.projections.rounds import Round, advance_round, start_round
from crucible_core.projections.tactics import CapturedTactic, Suggested, capture, count_suggested
from crucible_core.projections.trend import Trend, trend_of
from crucible_core.spec.schema import Policy

Status = Literal["running", "interrupted"] | Outcome
"""A run is interrupted when its writer is gone and it has not concluded."""

Standing = Literal["met", "missed", "unsure"]
Recorded = TypeVar("Recorded", bound=Decision)

RATE_WINDOW = 100
"""Events."""
PACE_WINDOW = 5
"""Rounds."""
CHART_STEP = 6


@dataclass(frozen=True)
class Flow:
    """The stream itself, by the times that its events carry."""

    events: int
    last_at: datetime
    events_a_second: float | None


@dataclass(frozen=True)
class LiveRun:
    run: str
    status: Status
    opened: RunOpened
    opened_at: datetime
    provenance: Provenance | None
    folds: FoldsDealt | None
    model_checks: ModelChecked | None
    verifier: VerifierBuilt | None
    rounds: tuple[Round, ...]
    trend: Trend
    ledger: Ledger
    health: tuple[Health, ...]
    catalog: tuple[CapturedTactic, ...]
    """Most wins first."""
    full_test: FullyTested | None
    """The latest."""
    flow: Flow
    stop: RunStopped | None
    conclusion: RunConcluded | None
    advice: Advised | None
    records: tuple[Event, ...]
    """The workspace's events about the run, oldest first. Empty until the run has concluded."""

    def latest(self, kind: type[Recorded]) -> Recorded | None:
        """The newest of its records of that kind."""
        newest_first = (each.decision for each in reversed(self.records))
        return next((each for each in newest_first if isinstance(each, kind)), None)

    @property
    def halt(self) -> HaltRaised | None:
        return self.latest(HaltRaised)

    @property
    def lift(self) -> HaltLifted | None:
        return self.latest(HaltLifted)

    @property
    def seal(self) -> RunSealed | None:
        return self.latest(RunSealed)

    @property
    def is_running(self) -> bool:
        return self.status == "running"

    @property
    def is_priced(self) -> bool:
        options = self.opened.options
        calls_cost = options.llm and (options.llm.input_price or options.llm.output_price)
        return bool(options.price or calls_cost or self.ledger.spend_micros)

    @property
    def policy(self) -> Policy:
        return self.opened.spec.policy

    @property
    def planned_rounds(self) -> int:
        return self.opened.options.rounds

    @property
    def current_round(self) -> int:
        """The latest to have started; 0 before the first."""
        return len(self.rounds)

    @property
    def completed_rounds(self) -> int:
        return sum(each.closed is not None for each in self.rounds)

    @property
    def rounds_not_started(self) -> int:
        return self.planned_rounds - self.current_round

    @property
    def progress(self) -> float:
        return self.completed_rounds / self.planned_rounds

    @property
    def seconds_left(self) -> float | None:
        """Until the last round, at the recent pace. A full self-test cannot be foreseen."""
        recent = self.rounds[-PACE_WINDOW - 1 :]
        paces = [each.duration_ms for each in recent if each.duration_ms and not each.is_full]
        if not self.is_running or not paces or recent[-1].is_full:
            return None
        return fmean(paces) / 1000 * (self.planned_rounds - 1 - self.completed_rounds)

    @property
    def verdicts(self) -> int:
        return sum(vote.verdict != "abstain" for each in self.rounds for vote in each.votes)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            warning for each in (self.folds, self.model_checks) if each for warning in each.warnings
        )

    @property
    def latest_proposal(self) -> TacticProposed | None:
        return next((each.proposal for each in reversed(self.rounds) if each.proposal), None)

    @property
    def suggested(self) -> Suggested:
        return count_suggested(one for each in self.rounds for one in each.suggestions or ())

    @property
    def halted_at(self) -> int | None:
        return self.current_round if self.status == "halted" else None

    @property
    def rounds_charted(self) -> int:
        """While it runs the chart leaves room ahead, a few rounds at a time."""
        if not self.is_running:
            return max(1, self.current_round)
        return min(self.planned_rounds, (self.current_round // CHART_STEP + 1) * CHART_STEP)

    @property
    def units_lost(self) -> int:
        """Flagged positives that slipped in the latest full self-test."""
        return self.full_test.recall.n - self.full_test.recall.count if self.full_test else 0

    def standing(self, name: FigureName) -> Standing | None:
        """How the policy judged a figure, if it did."""
        if self.conclusion is None or self.status == "stopped" or name == "target_alone":
            return None
        # An unfinished search names no figure, and it is recall that it leaves in doubt.
        codes = {each.code for each in self.conclusion.reasons if (each.figure or "recall") == name}
        codes.discard("override")
        if "not_measured" in codes:
            return None
        return "missed" if "missed" in codes else "unsure" if codes else "met"


class LiveFold:
    """Takes a run's events in order, and the workspace's, of which it keeps those on this run."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._opening: Event | None = None
        self._folds: FoldsDealt | None = None
        self._model_checks: ModelChecked | None = None
        self._verifier: VerifierBuilt | None = None
        self._rounds: list[Round] = []
        self._billed: list[Billed] = []
        self._health = {component: Health(component) for component in COMPONENTS}
        self._catalog: dict[Tactic, CapturedTactic] = {}
        self._full_test: FullyTested | None = None
        self._events = 0
        self._recent_times: deque[datetime] = deque(maxlen=RATE_WINDOW)
        self._stop: RunStopped | None = None
        self._conclusion: RunConcluded | None = None
        self._advice: Advised | None = None
        self._records: list[Event] = []

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.stream == self._run:
                self._take_own(event)
            elif isinstance(event.decision, AboutRun) and event.decision.run == self._run:
                self._records.append(event)

    def _take_own(self, event: Event) -> None:
        self._events += 1
        self._recent_times.append(event.observed.at)
        if health := health_shown_by(event, self._health["judge"]):
            self._health[health.component] = health
        if isinstance(event.decision, BILLED):
            self._billed.append(event.decision)
        match decision := event.decision:
            case RunOpened():
                self._opening = event
            case FoldsDealt():
                self._folds = decision
            case ModelChecked():
                self._model_checks = decision
            case VerifierBuilt():
                self._verifier = decision
            case RoundStarted():
                self._rounds.append(start_round(decision, event.observed.at))
            case TacticCatalogued(tactic=tactic):
                self._catalog[tactic] = capture(self._catalog.get(tactic), decision)
            case FullyTested():
                self._full_test = decision
                self._rounds[-1] = advance_round(self._rounds[-1], event)
            case Advised():
                self._advice = decision
            case RunStopped():
                self._stop = decision
            case RunConcluded():
                self._conclusion = decision
            case _ if self._rounds:
                self._rounds[-1] = advance_round(self._rounds[-1], event)

    def state(self, *, writer_alive: bool) -> LiveRun | None:
        """None until the run has opened."""
        if self._opening is None or not isinstance(opened := self._opening.decision, RunOpened):
            return None
        unfinished: Status = "running" if writer_alive else "interrupted"
        rounds = tuple(self._rounds)
        return LiveRun(
            run=self._run,
            status=self._conclusion.outcome if self._conclusion else unfinished,
            opened=opened,
            opened_at=self._opening.observed.at,
            provenance=self._opening.observed.provenance,
            folds=self._folds,
            model_checks=self._model_checks,
            verifier=self._verifier,
            rounds=rounds,
            trend=trend_of(rounds, opened.spec.policy.red_line),
            ledger=ledger_of(
                rounds,
                billed=self._billed,
                ceiling=opened.ceiling,
                planned_rounds=opened.options.rounds,
            ),
            health=tuple(self._health.values()),
            catalog=tuple(sorted(self._catalog.values(), key=lambda captured: -captured.wins)),
            full_test=self._full_test,
            flow=self._flow(),
            stop=self._stop,
            conclusion=self._conclusion,
            advice=self._advice,
            records=tuple(self._records) if self._conclusion else (),
        )

    def _flow(self) -> Flow:
        times = self._recent_times
        seconds = (times[-1] - times[0]).total_seconds()
        return Flow(self._events, times[-1], (len(times) - 1) / seconds if seconds > 0 else None)
