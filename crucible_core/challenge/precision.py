"""Precision at a base rate: audit tables are often balanced, and live traffic is not."""

from math import ceil

from crucible_core.challenge.ground import Ground
from crucible_core.events.challenge import PrecisionRebased
from crucible_core.policy.segments import precisions
from crucible_core.red.baseline import share_of
from crucible_core.targets.cores import by_blocks


def rebase_precision(ground: Ground) -> PrecisionRebased:
    case, screened = ground.case, ground.screened
    negatives = case.negatives(case.fold("gate"))
    if screened:
        flags = screened.flagged[~case.positive[screened.indices]]
    else:
        flags = by_blocks(ground.target.flags, case.rows[negatives])
    flagged = share_of(case, negatives, flags, ceil)
    return PrecisionRebased(
        run=ground.run,
        honest_flagged=flagged,
        precisions=precisions(case.spec.base_rate, ground.conclusion.figures, flagged),
    )
