"""An event that may still be as it was stored. Most of a long run is never looked at."""

from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from crucible_core.events.base import Decision, Event
from crucible_core.projections.typed import as_own_event
from crucible_core.store.chain import StoredEvent

Held = Event | StoredEvent
Decided = TypeVar("Decided", bound=Decision)
Part = TypeVar("Part", bound=BaseModel)

_WITNESSES = b',"witnesses":['


def decoded(held: Held) -> Event:
    return held if isinstance(held, Event) else as_own_event(held)


def decision_of(kind: type[Decided], held: Held | None) -> Decided | None:
    """Without the rest of the event, which costs as much again to read."""
    if isinstance(held, StoredEvent) and held.version == kind.version:
        with suppress(ValidationError):
            return kind.model_validate_json(held.decision, strict=True)
    decision = decoded(held).decision if held else None
    return decision if isinstance(decision, kind) else None


def glance(held: Held, part: type[Part]) -> Part:
    """A few fields of its decision, without the witnesses that are most of its bytes."""
    if isinstance(held, StoredEvent):
        # Keys are stored in order, so the witnesses come last.
        cut = held.decision.find(_WITNESSES)
        try:
            before = held.decision if cut < 0 else held.decision[:cut] + b"}"
            return part.model_validate_json(before, strict=True)
        except ValidationError:
            held = as_own_event(held)
    return part.model_validate(held.decision, from_attributes=True)
