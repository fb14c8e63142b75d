"""Whether a spec leaves the opponent anything to do."""

import numpy as np

from crucible_core.data.case import Case
from crucible_core.randomness import stream
from crucible_core.red.proposals import Proposals
from crucible_core.red.search import Opponent, Search

_BLOCK_ROWS = 512
_ATTEMPTS = 64


def any_positive_can_move(case: Case, proposals: Proposals) -> bool:
    opponent = Opponent(proposals, resistance=lambda rows: np.zeros(len(rows)))
    positives = case.positives(case.distinct)
    for start in range(0, len(positives), _BLOCK_ROWS):
        rows = case.rows[positives[start : start + _BLOCK_ROWS]]
        search = Search(opponent, rows, stream(0, "mobility"))
        search.run(_ATTEMPTS)
        if not search.immovable.all():
            return True
    return False
