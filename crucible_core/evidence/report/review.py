"""All that a section may draw on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crucible_core.events.base import Event
from crucible_core.events.run import FullyTested, RunConcluded, RunOpened
from crucible_core.evidence.report.facts import Cited, D, RunFacts
from crucible_core.spec.schema import Spec, Value

Originals = Mapping[int, Mapping[str, Value]]
"""By row number, the values of the moved columns before they moved."""


@dataclass(frozen=True)
class Signing:
    name: str
    fingerprint: str
    at: datetime


@dataclass(frozen=True)
class Review:
    facts: RunFacts
    opening: Cited[RunOpened]
    conclusion: Cited[RunConcluded]
    history: Sequence[Event]
    """The workspace's events on this target."""
    originals: Originals | None
    signing: Signing | None

    @property
    def run(self) -> str:
        return self.opening.event.stream

    @property
    def spec(self) -> Spec:
        return self.opening.decision.spec

    @property
    def moves_at_once(self) -> int:
        return min(self.spec.max_moves or len(self.spec.moves), len(self.spec.moves))

    @property
    def final_test(self) -> Cited[FullyTested] | None:
        """The full self-test behind the outcome. A halting round that was survived is not one."""
        measured = self.conclusion.decision.figures.recall.value is not None
        return self.facts.latest(FullyTested) if measured else None

    def recorded(self, kind: type[D]) -> list[Cited[D]]:
        return [
            Cited(event.decision, event)
            for event in self.history
            if isinstance(event.decision, kind)
        ]
