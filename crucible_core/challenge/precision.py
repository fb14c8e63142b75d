"""Precision at a base rate: audit tables are often balanced, and live traffic is not."""

from math import ceil

from crucible_core.challenge.ground import Ground
from crucible_core.events.challenge import PrecisionRebased
from crucible_core.policy.segments import precisions
from crucible_core.red.baseline import share_of
from crucible_core.targets.cores import by_blocks


def rebase_precision(ground: Ground) -> PrecisionRebased:
    case = ground.case
    negatives = case.negatives(case.fold("gate"))
    flagged = share_of(case, negatives, by_blocks(ground.target.flags, case.rows[negatives]), ceil)
    return PrecisionRebased(
        run=ground.run,
        honest_flagged=flagged,
        precisions=precisions(case.spec.base_rate, ground.conclusion.figures, flagged),
    )
