"""Two simpler remedies, beside the target with its verifier."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from crucible_core.challenge.ground import Ground
from crucible_core.challenge.retrained import Retrained
from crucible_core.data.table import Flags, Floats, Indices
from crucible_core.events.challenge import Challenger, ChallengersCompared, Remedy
from crucible_core.oracles.calibration import DIGITS
from crucible_core.oracles.verifier import TargetAlone
from crucible_core.policy.course import FULL_TEST_UNITS
from crucible_core.policy.samples import CALIBRATE_ROWS
from crucible_core.red.baseline import share_of, shares_by_unit
from crucible_core.red.proof import why_no_proof
from crucible_core.red.proposals import Proposals
from crucible_core.red.search import Opponent, Resistance
from crucible_core.red.thorough import ThoroughSearch
from crucible_core.targets.cores import by_blocks
from crucible_core.targets.target import Target


def compare_challengers(ground: Ground) -> ChallengersCompared:
    case = ground.case
    positives = case.first_units(case.positives(case.fold("gate")), FULL_TEST_UNITS)
    flagged = np.isin(positives, ground.gate.indices)
    untouched = flagged.copy()
    untouched[~flagged] = ground.verifier.screen(case.rows[positives[~flagged]]).stopped
    attacked = untouched & ~np.isin(positives, ground.gate.indices[ground.gate.slips])
    # The run did not attack the positives that the target misses and the verifier stops.
    rest = untouched & ~flagged
    attacked[rest] = _holds(ground, ground.target, ground.verifier.resistance, positives[rest])
    verified = Remedy(
        untouched=share_of(case, positives, untouched, floor),
        attacked=share_of(case, positives, attacked, floor),
        honest_stopped=ground.conclusion.figures.honest_stopped,
    )
    honest = case.rows[case.negatives(case.fold("calibrate"))[:CALIBRATE_ROWS]]
    allowed = int(ground.verifier.screen(honest).stopped.sum())
    contest = _Contest(ground, positives, attacked, honest, allowed)
    can_compare = len(honest) > 0 and len(positives) > 0
    return ChallengersCompared(
        run=ground.run,
        verified=verified,
        retrained=_retrained(contest) if can_compare and Retrained.can_learn(case) else None,
        rethresholded=_rethresholded(contest) if can_compare else None,
    )


@dataclass(frozen=True, eq=False)
class _Contest:
    ground: Ground
    positives: Indices
    to_beat: Flags
    """Those that the target with its verifier still stops after the attack."""
    honest: Floats
    """The calibrate fold's negatives, of which it stops `allowed`."""
    allowed: int

    def threshold_for(self, score: Callable[[Floats], Floats]) -> float:
        """The lowest, to six digits, that stops no more of the honest rows."""
        descending = np.sort(score(self.honest))[::-1]
        if self.allowed >= len(descending):
            return 0.0
        return (floor(round(float(descending[self.allowed]) * 10**DIGITS, 3)) + 1) / 10**DIGITS

    def entry(
        self,
        score: Callable[[Floats], Floats],
        threshold: float,
        holds: Callable[[Indices], Flags | bool],
    ) -> Challenger:
        """`holds` attacks the positives that the challenger flags."""
        case, positives = self.ground.case, self.positives
        negatives = case.negatives(case.fold("gate"))
        untouched = score(case.rows[positives]) >= threshold
        attacked = untouched.copy()
        attacked[untouched] = holds(positives[untouched])
        lead = shares_by_unit(case, positives, attacked) - shares_by_unit(
            case, positives, self.to_beat
        )
        stopped = score(case.rows[negatives]) >= threshold
        return Challenger(
            threshold=threshold,
            untouched=share_of(case, positives, untouched, floor),
            attacked=share_of(case, positives, attacked, floor),
            honest_stopped=share_of(case, negatives, stopped, ceil),
            wins=int((lead > 0).sum()),
            losses=int((lead < 0).sum()),
        )


def _retrained(contest: _Contest) -> Challenger:
    """No move changes a column that it reads, so every row that it flags holds."""
    contest.ground.checkpoint()
    scores = Retrained(contest.ground.case).scores
    return contest.entry(scores, contest.threshold_for(scores), lambda flagged: True)


def _rethresholded(contest: _Contest) -> Challenger:
    ground = contest.ground

    def scores(rows: Floats) -> Floats:
        return by_blocks(ground.target.scores, rows)

    threshold = min(contest.threshold_for(scores), ground.target.threshold)
    with ground.target.at_threshold(threshold) as target:
        return contest.entry(
            scores, threshold, lambda flagged: _holds(ground, target, TargetAlone(target), flagged)
        )


def _holds(ground: Ground, target: Target, resistance: Resistance, indices: Indices) -> Flags:
    """Which rows survive an attack as strong as the run's own: a weaker one would flatter."""
    case, budget = ground.case, ground.opening.options.search
    if not len(indices):
        return np.zeros(0, dtype=bool)
    opponent = Opponent(Proposals(case, target), resistance, ground.checkpoint)
    thorough = ThoroughSearch(case, opponent, case.rows[indices], budget.full)
    if isinstance(resistance, TargetAlone) and why_no_proof(case, target) is None:
        thorough.prove()
    known = np.intersect1d(indices, ground.gate.indices, return_indices=True)
    thorough.search.offer(known[1], ground.gate.values[known[2]])
    thorough.run(budget.doublings)
    return ~thorough.search.slipped
