"""A run in brief."""

from collections.abc import Iterable
from dataclasses import dataclass

from crucible_core.events.run import (
    Advised,
    CatalogTested,
    FoldsDealt,
    FullyTested,
    ModelChecked,
    RunConcluded,
    RunOpened,
    RunStopped,
    TacticTest,
)
from crucible_core.events.values import Figures, Outcome
from crucible_core.policy.course import Course
from crucible_core.projections.typed import as_own_event
from crucible_core.projections.wording import explain, notes_on, why_stopped
from crucible_core.store.chain import DecisionsDigest, StoredEvent


@dataclass(frozen=True)
class Summary:
    run: str
    opening: RunOpened
    outcome: Outcome | None
    """None while it runs, or if it was interrupted."""
    rounds: int
    decisions: str
    head: str
    queries: int
    spend_micros: int
    figures: Figures
    final_test: FullyTested | None
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    catalog: tuple[TacticTest, ...]
    advice: Advised | None
    checked: ModelChecked | None
    isolation: str | None


def summarise(events: Iterable[StoredEvent]) -> Summary:
    """`events` are one whole run's."""
    stream = iter(events)
    last = next(stream)
    first = as_own_event(last)
    opening, provenance = first.decision, first.observed.provenance
    assert isinstance(opening, RunOpened)
    course, digest = Course(opening), DecisionsDigest()
    digest.add(last)
    outcome, final_test, checked = None, None, None
    catalog, advice = tuple[TacticTest, ...](), None
    reasons: list[str] = []
    warnings: list[str] = []
    for last in stream:
        digest.add(last)
        decision = as_own_event(last).decision
        course.see(decision)
        match decision:
            case FoldsDealt():
                warnings += notes_on(decision)
            case ModelChecked():
                warnings += decision.warnings
                checked = decision
            case FullyTested():
                final_test = decision
            case CatalogTested():
                catalog = decision.tests
            case Advised():
                advice = decision
            case RunStopped():
                reasons.append(why_stopped(decision))
            case RunConcluded():
                outcome = decision.outcome
                reasons += [explain(reason, decision, opening) for reason in decision.reasons]
    figures = course.figures()
    return Summary(
        last.stream,
        opening,
        outcome,
        course.rounds,
        digest.hex,
        last.hash,
        course.queries,
        course.spend_micros,
        figures,
        final_test if figures.recall.n else None,
        tuple(reasons),
        tuple(warnings),
        catalog,
        advice,
        checked,
        provenance.isolation if provenance else None,
    )
