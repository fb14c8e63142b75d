"""The challenge of a concluded run, as the workspace's stream records it.

It questions the spec and the averages behind an outcome, and never changes that outcome. Each
result depends only on the run's inputs and events. They are stored one by one, in the order of
`RESULTS`, so a challenge that was cut short holds the first few.
"""

from typing import Annotated

from pydantic import Field

from crucible_core.events.values import Count, Figure, Record
from crucible_core.events.workspace import AboutRun
from crucible_core.spec.schema import Spec


class AboutChallenge(AboutRun):
    queries: Count = 0
    """Rows that the target scored. The first result carries the work that all of them share."""


class ChallengeBilled(AboutChallenge):
    """Paid queries that no result carries: work that was cut short, or repeated after that."""

    kind = "challenge.billed"


class ChallengeResult(AboutChallenge):
    @classmethod
    def is_due(cls, spec: Spec) -> bool:
        return True


class Left(Record):
    """What an attack leaves of the gate's flagged positives."""

    recall: Figure
    target_alone: Figure


class MoveLimit(Left):
    moves: Count


class MovesLimited(ChallengeResult):
    """Recall against the number of moves allowed. The last limit is the spec's own."""

    kind = "challenge.moves"

    limits: Annotated[tuple[MoveLimit, ...], Field(min_length=1, max_length=32)]


RESULTS: tuple[type[ChallengeResult], ...] = (MovesLimited,)


def due_results(spec: Spec) -> tuple[type[ChallengeResult], ...]:
    return tuple(kind for kind in RESULTS if kind.is_due(spec))
