"""How the report writes numbers, times, citations and its user's words, on any machine."""

from collections.abc import Iterable
from datetime import UTC, datetime

from crucible_core.events.base import Event
from crucible_core.events.values import Figure, Outcome
from crucible_core.events.workspace import WORKSPACE_STREAM
from crucible_core.evidence.report.document import Span, Style
from crucible_core.projections.wording import NOT_MEASURED, counted, share
from crucible_core.spec.schema import Move, Value

LONGEST_PROSE = 4_000
LONGEST_NAME = 300

OUTCOME_STYLES: dict[Outcome, Style] = {
    "certified": "good",
    "halted": "bad",
    "inconclusive": "doubt",
    "stopped": "doubt",
}


def cite(event: Event | int) -> Span:
    """A bare number is of the run's own stream."""
    if isinstance(event, int):
        return Span(f"[event {event}]", "cite")
    stream = "workspace " if event.stream == WORKSPACE_STREAM else ""
    return Span(f"[{stream}event {event.seq}]", "cite")


def strong(text: str) -> Span:
    return Span(text, "strong")


def code(name: str) -> Span:
    return Span(prose(name, LONGEST_NAME) or '""', "code")


def prose(text: str, longest: int = LONGEST_PROSE) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}… ({counted(len(text) - longest, 'more character')} not shown)"


def joined(items: Iterable[Span], separator: str = ", ") -> tuple[str | Span, ...]:
    return tuple(part for item in items for part in (separator, item))[1:]


def tries_counted(count: int) -> str:
    return f"{count:,} {'try' if count == 1 else 'tries'}"


def value_of(figure: Figure) -> Span:
    return Span(NOT_MEASURED) if figure.value is None else strong(share(figure.value))


def measured(figure: Figure) -> str:
    if figure.value is None:
        return NOT_MEASURED
    return f"{share(figure.value)} ({counts(figure)})".replace(" of ", "\xa0of\xa0")


def counts(figure: Figure) -> str:
    return "–" if figure.value is None else f"{figure.count:,} of {figure.n:,}"


def bounds(figure: Figure) -> str:
    return "–" if figure.value is None else f"{share(figure.low)} to {share(figure.high)}"


def number(value: float) -> str:
    return f"{value + 0.0:.12g}".replace("-", "−")


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def cell(value: Value) -> str:
    if isinstance(value, str):
        return value
    # A move that lands on a constraint's edge has noise in its last digits.
    return number(round(value, 12) if abs(value) > 1e-9 else value)


def reach(move: Move) -> str:
    if move.add:
        return f"add {signed(move.add[0])} to {signed(move.add[1])}"
    if move.scale:
        return f"scale by {number(move.scale[0])} to {number(move.scale[1])}"
    return prose(f"set to {' or '.join(map(cell, move.one_of or ()))}")


def in_utc(moment: datetime) -> datetime:
    """A time with no zone is taken as UTC, never as the machine's."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def when(moment: datetime) -> str:
    try:
        return f"{in_utc(moment).isoformat(' ')[:16]} UTC"
    except OverflowError:
        return moment.isoformat(" ")
