"""Building a verifier: it learns from the fit fold, is calibrated on the next, and has no seed."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.folds import canonical
from crucible_core.data.moves import MoveSpace
from crucible_core.data.table import Floats, Indices
from crucible_core.events.values import QUORUM, OracleName
from crucible_core.oracles.calibration import calibrate
from crucible_core.oracles.differential import Differential
from crucible_core.oracles.fuzz import Fuzz
from crucible_core.oracles.held_out import HeldOut
from crucible_core.oracles.metamorphic import Metamorphic, choose_relations
from crucible_core.oracles.oracle import Oracle
from crucible_core.oracles.sight import Sight
from crucible_core.oracles.verifier import Verifier, doubts_of
from crucible_core.policy.figures import figure
from crucible_core.targets.cores import by_blocks
from crucible_core.targets.target import Target

FIT_ROWS_A_CLASS = 10_000
CALIBRATE_ROWS = 20_000


@dataclass(frozen=True)
class _Untaught:
    """Stands in for a learning oracle where the fit fold has only one class."""

    name: OracleName
    floor: float = 0.0

    def doubts(self, rows: Floats) -> Floats:
        return np.zeros(len(rows))

    def observe(self, row: Floats, threshold: float) -> str:
        return "the fit fold does not hold both classes, so it has learned nothing"


def build_verifier(case: Case, target: Target) -> Verifier:
    fold = case.fold("fit")
    space = MoveSpace(case.spec, case.layout, case.rows[fold])
    fit = np.concatenate(
        [case.positives(fold)[:FIT_ROWS_A_CLASS], case.negatives(fold)[:FIT_ROWS_A_CLASS]]
    )
    rows, positive = case.rows[fit], case.positive[fit]
    learners: tuple[Oracle, ...] = (_Untaught("differential"), _Untaught("held_out"))
    if positive.any() and not positive.all():
        sight = Sight(case.layout, case.layout.features, rows, positive)
        learners = (
            Differential(sight, rows, positive, target.model.family),
            HeldOut(sight, rows, positive),
        )
    metamorphic = Metamorphic(target, space, choose_relations(target, space, case.rows[fold[:256]]))
    oracles = (*learners, metamorphic, Fuzz(target, space))

    honest = case.negatives(case.fold("calibrate"))[:CALIBRATE_ROWS]
    honest = honest[~by_blocks(target.flags, case.rows[honest])]
    doubts = doubts_of(oracles, case.rows[honest])
    floors = np.array([oracle.floor for oracle in oracles])
    thresholds = calibrate(doubts, floors, case.spec.policy.false_alarm_budget)
    failed = int(((doubts > thresholds).sum(axis=1) >= QUORUM).sum())
    return Verifier(
        _version(case, fit, thresholds),
        target,
        oracles,
        thresholds,
        metamorphic.relations,
        figure(failed, len(honest)),
    )


def _version(case: Case, fit: Indices, thresholds: Floats) -> str:
    moves = case.spec.model_dump_json(include={"threshold", "moves", "max_moves", "derived"})
    digest = sha256(moves.encode())
    for part in (case.deal.row_keys[fit].astype("<u8"), case.positive[fit], canonical(thresholds)):
        digest.update(part.tobytes())
    return f"v_{digest.hexdigest()[:10]}"
