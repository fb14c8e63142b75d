"""Reading events that nobody has vouched for."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from crucible_core.events.base import Decision, Event
from crucible_core.events.run import MARK_KINDS
from crucible_core.projections.typed import as_event
from crucible_core.store.canonical import parse_strict
from crucible_core.store.chain import StoredEvent
from crucible_core.verify.findings import Drift

Kind = TypeVar("Kind", bound=Decision)

MAX_VALUES = 500_000
"""In one event."""


def strict_event(stored: StoredEvent) -> Event:
    try:
        if (
            len(stored.decision) + len(stored.observed) > MAX_VALUES
            and _values(stored) > MAX_VALUES
        ):
            raise ValueError(f"it holds over {MAX_VALUES:,} values")
        # A rerun skips marks, so another spelling would change `decisions` unnoticed.
        if stored.kind in MARK_KINDS and stored.decision != b"{}":
            raise ValueError("a mark's decision is not {}")
        parse_strict(stored.decision)
        parse_strict(stored.observed)
        return as_event(stored)
    except ValueError as error:
        raise Drift.at(stored.stream, stored.seq, f"cannot be read: {error}") from None


def _values(stored: StoredEvent) -> int:
    return sum(part.count(mark) for part in (stored.decision, stored.observed) for mark in b",[{")


def strictly(events: Iterable[StoredEvent]) -> Iterator[Event]:
    return map(strict_event, events)


class OutOfEvents(Exception):
    """The stream ends where more were due."""


class Cursor:
    """Steps through a stream, saying which event is wrong when one is."""

    def __init__(self, events: Iterable[Event], see: Callable[[Event], None] | None = None) -> None:
        """`see` gets each event once the cursor has gone past it with no fault found."""
        self._events = iter(events)
        self._see = see
        self._next = next(self._events, None)
        self.last: Event | None = None

    def at_any(self) -> bool:
        return self._next is not None

    def at(self, kind: type[Decision]) -> bool:
        return self._next is not None and isinstance(self._next.decision, kind)

    def take(self, kind: type[Kind]) -> Kind:
        if self._next is None:
            raise OutOfEvents
        self._let_go()
        self.last = event = self._next
        if not isinstance(event.decision, kind):
            raise self.drift(f"stands where {getattr(kind, 'kind', 'another kind')} is due")
        self._next = next(self._events, None)
        return event.decision

    def expect(self, due: Decision) -> None:
        self.compare(self.take(type(due)), due)

    def compare(self, found: Decision, due: Decision) -> None:
        if found != due:
            place, recorded, computed = first_difference(found.model_dump(), due.model_dump())
            raise self.drift(f"gives {place} as {recorded}, but the earlier events give {computed}")

    def require(self, holds: bool, problem: str) -> None:
        if not holds:
            raise self.drift(problem)

    def require_end(self, problem: str) -> None:
        if self._next is not None:
            self.last = self._next
            raise self.drift(problem)
        self._let_go()

    def _let_go(self) -> None:
        if self._see and self.last:
            self._see(self.last)

    def drift(self, problem: str) -> Drift:
        assert self.last is not None
        return Drift.at(self.last.stream, self.last.seq, f"({self.last.decision.kind}) {problem}")


def first_difference(found: Any, due: Any, place: str = "") -> tuple[str, str, str]:
    """Where two dumps first differ, and what each holds there, in brief."""
    if isinstance(found, dict) and isinstance(due, dict) and found.keys() == due.keys():
        for key in found:
            if found[key] != due[key]:
                return first_difference(found[key], due[key], f"{place}.{key}" if place else key)
    if isinstance(found, list | tuple) and isinstance(due, list | tuple):
        if len(found) != len(due):
            return f"the number of {place}", str(len(found)), str(len(due))
        for index, (one, other) in enumerate(zip(found, due, strict=True)):
            if one != other:
                return first_difference(one, other, f"{place}[{index}]")
    return place[:80] or "its content", _in_brief(found), _in_brief(due)


def _in_brief(value: object) -> str:
    """A SHA-256 in its quotes is whole."""
    text = repr(value)
    return text if len(text) <= 66 else f"{text[:65]}…"
