"""The rules of a challenge that its steps, its words and verify share."""

from crucible_core.spec.schema import Spec

_LIMITS = (1, 2, 3, 4, 5, 6, 8, 12, 20)


def move_limits(spec: Spec) -> tuple[int, ...]:
    """The numbers of moves that recall is measured at."""
    most = min(spec.max_moves or len(spec.moves), len(spec.moves))
    return (*(moves for moves in _LIMITS if moves < most), most)
