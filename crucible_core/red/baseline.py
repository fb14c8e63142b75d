"""What the defence does to held-back rows before anyone attacks them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.table import Flags, Indices
from crucible_core.events.values import Figure
from crucible_core.oracles.verifier import Verifier
from crucible_core.policy.figures import figure
from crucible_core.targets.cores import by_blocks
from crucible_core.targets.target import Target


@dataclass(frozen=True)
class Baseline:
    untouched: Figure
    false_alarms: Figure
    honest_stopped: Figure


def flagged_positives(case: Case, target: Target, indices: Indices) -> Indices:
    positives = case.positives(indices)
    return positives[by_blocks(target.flags, case.rows[positives])]


def measure_baseline(
    case: Case, verifier: Verifier, indices: Indices, flagged: Indices
) -> Baseline:
    positives, negatives = case.positives(indices), case.negatives(indices)
    honest = verifier.screen(case.rows[negatives])
    passed = ~honest.flagged
    return Baseline(
        untouched=_share(case, positives, np.isin(positives, flagged), floor),
        false_alarms=_share(case, negatives[passed], honest.stopped[passed], ceil),
        honest_stopped=_share(case, negatives, honest.stopped, ceil),
    )


def _share(case: Case, indices: Indices, hit: Flags, rounded: Callable[[float], int]) -> Figure:
    """A group counts once, by the share of its rows that are hit. The sum is `rounded` against
    certifying."""
    _, unit, sizes = np.unique(
        case.deal.unit_keys[indices], return_inverse=True, return_counts=True
    )
    shares = np.bincount(unit, hit, len(sizes)) / sizes
    return figure(rounded(round(float(shares.sum()), 9)), len(sizes))
