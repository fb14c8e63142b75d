"""ASR and recall round by round, and where recall crossed the red line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from crucible_core.events.values import Figure
from crucible_core.policy.figures import is_under
from crucible_core.projections.rounds import Round


@dataclass(frozen=True)
class Point:
    round: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Crossing:
    """The unbroken series of self-tests under the red line that ends with the latest."""

    round: int
    at: datetime
    self_tests: int


@dataclass(frozen=True)
class Trend:
    """A round in which a figure was not measured has no point."""

    asr: tuple[Point, ...]
    recall: tuple[Point, ...]
    full_recall: tuple[Point, ...]
    """Those of `recall` that a full self-test measured."""
    crossing: Crossing | None
    recall_floor: float
    """A tenth that lies under the red line and under every bound of recall."""


def trend_of(rounds: Sequence[Round], red_line: float) -> Trend:
    recall = _points((each.number, each.recall) for each in rounds)
    lowest = min([red_line, *(point.low for point in recall)])
    return Trend(
        asr=_points((each.number, each.tally.asr) for each in rounds if each.tally),
        recall=recall,
        full_recall=_points((each.number, each.recall) for each in rounds if each.is_full),
        crossing=_crossing(rounds, red_line),
        recall_floor=max(0, int((lowest - 0.03) * 10)) / 10,
    )


def _points(figures: Iterable[tuple[int, Figure | None]]) -> tuple[Point, ...]:
    return tuple(
        Point(number, figure.value, figure.low, figure.high)
        for number, figure in figures
        if figure
        and figure.value is not None
        and figure.low is not None
        and figure.high is not None
    )


def _crossing(rounds: Sequence[Round], red_line: float) -> Crossing | None:
    newest_first = (
        (each.number, each.tested_at, each.recall)
        for each in reversed(rounds)
        if each.tested_at and each.recall
    )
    under = list(takewhile(lambda test: is_under(test[2], red_line), newest_first))
    if not under:
        return None
    number, at, _ = under[-1]
    return Crossing(number, at, len(under))
