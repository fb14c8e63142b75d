"""Which models can be proved, and what a proof says of each row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.table import Flags, Floats
from crucible_core.errors import BadInput
from crucible_core.red.proof.boxes import axis_keys
from crucible_core.red.proof.branching import Branching
from crucible_core.red.proof.leaves import Leaves
from crucible_core.red.proof.reading import Reading
from crucible_core.targets.ensemble import MadeOfTrees
from crucible_core.targets.target import Target

NODES = 256
"""The default budget of each row."""

_BLOCK_ROWS = 4096
_MOST_TABLE_ENTRIES = 2**25
"""Tree nodes times axes and bands."""
_NO_TREES = (
    "A proof needs the model's trees, which Crucible reads from LightGBM, XGBoost and skops files."
)


@dataclass(frozen=True, eq=False)
class Proof:
    """One entry a row. A row that is neither safe nor evadable is undecided."""

    safe: Flags
    """The target flags every attempt that the spec allows."""
    evadable: Flags
    values: Floats
    """An evadable row's witness; any other row's own movable cells."""

    @property
    def undecided(self) -> Flags:
        return ~(self.safe | self.evadable)


def why_no_proof(case: Case, target: Target) -> str | None:
    reading = _reading(case, target)
    return reading if isinstance(reading, str) else None


def prove(
    case: Case, target: Target, rows: Floats, checkpoint: Callable[[], None], nodes: int = NODES
) -> Proof:
    """`rows` are among the case's own, and the target flags them. `checkpoint` is called often,
    and raises to end the work."""
    reading = _reading(case, target)
    if isinstance(reading, str):
        raise BadInput(reading)
    leaves, count = Leaves(reading), len(rows)
    proof = Proof(np.zeros(count, bool), np.zeros(count, bool), rows[:, case.moves.positions])
    for start in range(0, count, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        branching = Branching(reading, leaves, target, rows[block], nodes)
        branching.run(checkpoint)
        # If a library ever reads its trees in another way, no row may be called safe on ours.
        explained = reading.explains(rows[block], target.scores(rows[block]))
        proof.safe[block] = explained & ~(branching.evadable | branching.given_up)
        proof.evadable[block], proof.values[block] = branching.evadable, branching.values
    return proof


def _reading(case: Case, target: Target) -> Reading | str:
    model = target.model
    ensemble = model.ensemble() if isinstance(model, MadeOfTrees) else _NO_TREES
    if isinstance(ensemble, str):
        return ensemble
    reading = Reading(ensemble, case, [case.layout.position(name) for name in model.columns])
    width = len(axis_keys(case.moves)) + sum(map(len, reading.band_edges().values()))
    if len(ensemble.inputs) * width > _MOST_TABLE_ENTRIES:
        return "This model has too many leaves for a proof over so many columns and categories."
    return reading
