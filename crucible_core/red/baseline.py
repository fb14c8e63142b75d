"""What the defence does to held-back rows before anyone attacks them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.table import Flags, Floats, Indices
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


@dataclass(frozen=True, eq=False)
class Screened:
    """Some rows, and what the defence does to each. Only negatives are put to the verifier."""

    case: Case
    indices: Indices
    flagged: Flags
    stopped: Flags

    def baseline(self, among: Flags | bool = True) -> Baseline:
        def share(of: Flags, hit: Flags, rounded: Callable[[float], int]) -> Figure:
            return share_of(self.case, self.indices[of & among], hit[of & among], rounded)

        positive = self.case.positive[self.indices]
        return Baseline(
            untouched=share(positive, self.flagged, floor),
            false_alarms=share(~positive & ~self.flagged, self.stopped, ceil),
            honest_stopped=share(~positive, self.stopped, ceil),
        )


def flagged_positives(case: Case, target: Target, indices: Indices) -> Indices:
    positives = case.positives(indices)
    return positives[by_blocks(target.flags, case.rows[positives])]


def screen_fold(case: Case, verifier: Verifier, indices: Indices, flagged: Indices) -> Screened:
    """`flagged` are the positives among them that the target flags."""
    negative = ~case.positive[indices]
    honest = verifier.screen(case.rows[indices[negative]])
    flags = np.isin(indices, flagged)
    flags[negative] = honest.flagged
    stopped = flags.copy()
    stopped[negative] = honest.stopped
    return Screened(case, indices, flags, stopped)


def measure_baseline(
    case: Case, verifier: Verifier, indices: Indices, flagged: Indices
) -> Baseline:
    return screen_fold(case, verifier, indices, flagged).baseline()


def held_share(case: Case, indices: Indices, lost: Flags) -> Figure:
    """A group holds only if none of its rows is lost."""
    units = case.count_units(indices)
    return figure(units - case.count_units(indices[lost]), units)


def share_of(case: Case, indices: Indices, hit: Flags, rounded: Callable[[float], int]) -> Figure:
    """A group counts once, by the share of its rows that are hit. The sum is `rounded` against
    certifying."""
    shares = shares_by_unit(case, indices, hit)
    return figure(rounded(round(float(shares.sum()), 9)), len(shares))


def shares_by_unit(case: Case, indices: Indices, hit: Flags) -> Floats:
    _, unit, sizes = np.unique(
        case.deal.unit_keys[indices], return_inverse=True, return_counts=True
    )
    return np.bincount(unit, hit, len(sizes)) / sizes
