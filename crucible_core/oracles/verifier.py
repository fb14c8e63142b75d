"""The four oracles, their thresholds and the quorum, behind a target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crucible_core.data.table import Flags, Floats, Indices
from crucible_core.events.run import VerifierBuilt
from crucible_core.events.values import QUORUM, Figure, Tactic
from crucible_core.oracles.calibration import DIGITS
from crucible_core.oracles.oracle import Oracle
from crucible_core.targets.cores import by_blocks
from crucible_core.targets.target import Target

SLIPPED = -1.0
HELD = 10.0
"""The resistance of a row that the target flags starts here, above that of any caught row."""


@dataclass(frozen=True, eq=False)
class Screening:
    scores: Floats
    flagged: Flags
    votes: Indices
    """None are cast on a flagged row: there is no clean answer to doubt."""

    @property
    def stopped(self) -> Flags:
        return self.flagged | (self.votes >= QUORUM)


@dataclass(frozen=True, eq=False)
class Verifier:
    version: str
    target: Target
    oracles: tuple[Oracle, ...]
    """The cheapest first."""
    thresholds: Floats
    relations: tuple[Tactic, ...]
    calibration: Figure

    def record(self) -> VerifierBuilt:
        return VerifierBuilt(
            verifier=self.version,
            thresholds={
                oracle.name: round(float(threshold), DIGITS)
                for oracle, threshold in zip(self.oracles, self.thresholds, strict=True)
            },
            relations=tuple(relation.name for relation in self.relations),
            calibration=self.calibration,
        )

    def screen(self, rows: Floats) -> Screening:
        scores = by_blocks(self.target.scores, rows)
        flagged = scores >= self.target.threshold
        votes = np.zeros(len(rows), dtype=np.intp)
        votes[~flagged] = (doubts_of(self.oracles, rows[~flagged]) > self.thresholds).sum(axis=1)
        return Screening(scores, flagged, votes)

    def resistance(self, rows: Floats) -> Floats:
        """How firmly each row is stopped, for an opponent to descend; SLIPPED if it is not.

        Oracles are asked in turn until the quorum is reached. The later that happens, and the
        narrower the deciding vote, the lower the resistance.
        """
        return by_blocks(self._resistance, rows)

    def _resistance(self, rows: Floats) -> Floats:
        scores = self.target.scores(rows)
        resistance = np.where(scores >= self.target.threshold, HELD + scores, SLIPPED)
        undecided = np.flatnonzero(resistance == SLIPPED)
        margins = np.zeros((len(rows), len(self.oracles)))
        for asked, (oracle, threshold) in enumerate(
            zip(self.oracles, self.thresholds, strict=True)
        ):
            if not len(undecided):
                break
            margins[undecided, asked] = oracle.doubts(rows[undecided]) - threshold
            deciding = np.sort(margins[undecided], axis=1)[:, -QUORUM]
            caught = undecided[deciding > 0]
            unasked = len(self.oracles) - 1 - asked
            # The target's own score leads the way where an oracle's is flat.
            resistance[caught] = 2 * unasked + deciding[deciding > 0] + scores[caught] / 100
            undecided = undecided[deciding <= 0]
        return resistance


def resistance_of_target(target: Target) -> Callable[[Floats], Floats]:
    """With no verifier."""

    def resistance(rows: Floats) -> Floats:
        scores = by_blocks(target.scores, rows)
        return np.where(scores >= target.threshold, HELD + scores, SLIPPED)

    return resistance


def doubts_of(oracles: tuple[Oracle, ...], rows: Floats) -> Floats:
    """One column an oracle."""
    if not len(rows):
        return np.empty((0, len(oracles)))
    return by_blocks(lambda block: np.column_stack([each.doubts(block) for each in oracles]), rows)
