"""The rules of a challenge that its steps, its words and verify share."""

from typing import Literal

from crucible_core.events.challenge import Challenger, Remedy
from crucible_core.spec.schema import Spec

FREED_UNITS = 600
"""The most flagged positives that are attacked with a fixed column freed."""
CHANCE = 0.005
"""For each of two challengers, so that one review in a hundred is misled by noise."""
_LIMITS = (1, 2, 3, 4, 5, 6, 8, 12, 20)


def move_limits(spec: Spec) -> tuple[int, ...]:
    """The numbers of moves that recall is measured at."""
    most = min(spec.max_moves or len(spec.moves), len(spec.moves))
    return (*(moves for moves in _LIMITS if moves < most), most)


def standing(
    challenger: Challenger, verified: Remedy
) -> Literal["better", "costlier", "worse", "level"]:
    """By a one-sided sign test on the positives that only one of the two stops under attack."""
    from scipy.special import bdtr

    wins, losses = challenger.wins, challenger.losses
    lead = challenger.attacked.count - verified.attacked.count
    if lead * (wins - losses) <= 0 or bdtr(min(wins, losses), wins + losses, 0.5) >= CHANCE:
        return "level"
    if lead < 0:
        return "worse"
    own, most = challenger.honest_stopped.value, verified.honest_stopped.high
    return "level" if own is None or most is None else "better" if own <= most else "costlier"
