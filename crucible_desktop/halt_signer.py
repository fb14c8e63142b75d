"""Who signed a run's halt."""

from collections.abc import Iterable

from crucible_core.events.base import Event
from crucible_core.events.workspace import HaltRaised


def halt_signer(run: str, events: Iterable[Event]) -> str | None:
    for event in events:
        if isinstance(event.decision, HaltRaised) and event.decision.run == run:
            return event.observed.signature.name if event.observed.signature else None
    return None
