"""What would be left if one of the most important fixed columns could move."""

from collections.abc import Iterator

import numpy as np

from crucible_core.challenge.ground import GATE_ATTEMPTS, Attacked, Ground, attack
from crucible_core.data.case import Case
from crucible_core.data.table import Floats
from crucible_core.events.challenge import MOST_FREED, ColumnsFreed, FreedColumn
from crucible_core.policy.challenge import FREED_UNITS
from crucible_core.spec.schema import Move
from crucible_core.targets.cores import by_blocks
from crucible_core.targets.importance import ROWS_SCORED, ROWS_SHUFFLED, shuffling_changes

_MOST_CHOICES = 32
_MOST_SHUFFLED_CELLS = 10**8
_LEAST_SHUFFLED = 40
_DIGITS = 4


def free_columns(ground: Ground) -> ColumnsFreed:
    case, gate = ground.case, ground.gate
    gate = gate.take(np.isin(gate.indices, case.first_units(gate.indices, FREED_UNITS)))
    columns = tuple(
        FreedColumn(
            column=case.layout.keys[position],
            importance=importance,
            **dict(_attack_with(ground, gate, position).left(case)),
        )
        for importance, position in _most_important(ground)
    )
    return ColumnsFreed(run=ground.run, as_specified=gate.left(case), columns=columns)


def _most_important(ground: Ground) -> list[tuple[float, int]]:
    """By the mean change in score when the column is shuffled among rows of the fit fold."""
    case, target = ground.case, ground.target
    rules, layout = case.moves.rules, case.layout
    fit, positions = case.fold("fit"), list(_could_move(ground))
    # Where positives are very rare, the first rows may hold none.
    rows = case.rows[np.r_[fit[:ROWS_SCORED], case.positives(fit[ROWS_SCORED:])[:ROWS_SHUFFLED]]]
    if not positions or not len(rows):
        return []

    def score(rows: Floats) -> Floats:
        rows = rows.copy()
        for key in rules.derived:
            rows[:, layout.positions[key]] = rules.derive(key, rows)
        return by_blocks(target.scores, rows)

    affordable = _MOST_SHUFFLED_CELLS // (len(positions) * rows.shape[1])
    shuffled = min(ROWS_SHUFFLED, max(_LEAST_SHUFFLED, affordable))
    changes = shuffling_changes(score, rows, positions, ground.checkpoint, shuffled)
    ranked = [(round(change, _DIGITS), at) for change, at in zip(changes, positions, strict=True)]
    ranked.sort(key=lambda each: -each[0])
    return [each for each in ranked[:MOST_FREED] if each[0]]


def _could_move(ground: Ground) -> Iterator[int]:
    """The columns with no role in the spec that the target reads, or reads the result of."""
    layout, space = ground.case.layout, ground.case.moves
    read = frozenset(key for key, at in layout.positions.items() if ground.target.reads(at))
    matters = space.rules.sources(read) - space.rules.derived.keys()
    return (at for at in space.fixed if layout.keys[at] in matters)


def _attack_with(ground: Ground, gate: Attacked, position: int) -> Attacked:
    """The run's witnesses stand, since the new move only adds to what the opponent can do."""
    case = ground.case
    # It takes the first slot, and the others keep their order.
    moves = {case.layout.keys[position]: _supposed_move(case, position)} | case.spec.moves
    freed = case.under(case.spec.model_copy(update={"moves": moves}))
    values = np.column_stack([case.rows[gate.indices, position], gate.values])
    known = Attacked(gate.indices, gate.evades, gate.slips, values)
    return attack(freed, ground.verifier, known, GATE_ATTEMPTS, ground.checkpoint)


def _supposed_move(case: Case, position: int) -> Move:
    """To any value that the table has, or for a column of many numbers, to any in their range."""
    cells = case.rows[case.distinct, position]
    seen, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(seen) > _MOST_CHOICES and not case.layout.is_text(position):
        width = min(2 * (float(seen[-1]) - float(seen[0])), np.finfo(float).max)
        return Move(add=(-width, width))
    commonest = seen[np.argsort(-counts, kind="stable")[:_MOST_CHOICES]]
    return Move(one_of=tuple(case.layout.value(position, cell) for cell in commonest))
