"""Bringing attempts back within the constraints, so that few are wasted.

A broken comparison is solved for one movable column. That lands on the constraint's edge, where
the best attempts usually are, and is the only way to meet an equality.
"""

from dataclasses import dataclass

import numpy as np

from crucible_core.data.moves import MoveSpace, Reach
from crucible_core.data.table import Floats
from crucible_core.spec.expressions import Term

_NUDGE = 1e-9
_MOST_CHOICES = 8


@dataclass(frozen=True)
class _Lever:
    constraint: int
    difference: Term
    slot: int


class Repair:
    def __init__(self, space: MoveSpace) -> None:
        self._space = space
        self._levers = [
            _Lever(index, difference, slot)
            for index, constraint in enumerate(space.rules.constraints)
            for difference in constraint.differences
            for slot, column in enumerate(space.columns)
            if space.layout.keys[column.position] in space.rules.sources(difference.columns)
        ]

    def __call__(
        self, reach: Reach, values: Floats, chance: np.random.Generator | None = None
    ) -> Floats:
        """Attempts that the spec allows. One past repair comes back unmoved."""
        space, values = self._space, values.copy()
        order = (
            range(len(self._levers)) if chance is None else chance.permutation(len(self._levers))
        )
        rows = space.apply(reach.rows, values) if self._levers else reach.rows
        for lever in (self._levers[index] for index in order):
            breaks = reach.binds[:, lever.constraint] & ~space.rules.holds(lever.constraint, rows)
            broken = np.flatnonzero(breaks & reach.free[:, lever.slot])
            if len(broken):
                part = reach.take(broken)
                values[broken] = self._pull(lever, part, values[broken])
                rows[broken] = space.apply(part.rows, values[broken])
        return np.where(space.allows(reach, values)[:, None], values, reach.start)

    def _pull(self, lever: _Lever, reach: Reach, values: Floats) -> Floats:
        space, trial = self._space, values.copy()
        unfixed = np.ones(len(reach), dtype=bool)
        for cells in self._remedies(lever, reach, values):
            trial[:, lever.slot] = cells
            fixed = unfixed & space.rules.holds(lever.constraint, space.apply(reach.rows, trial))
            fixed &= reach.moved(trial).sum(axis=1) <= space.max_moves
            values[fixed] = trial[fixed]
            unfixed &= ~fixed
            if not unfixed.any():
                break
        return values

    def _remedies(self, lever: _Lever, reach: Reach, values: Floats) -> list[Floats]:
        """Cells to try in the lever's column, the likeliest first."""
        space, slot = self._space, lever.slot
        column, start = space.columns[slot], reach.start[:, slot]
        if column.choices is not None:
            return [start, *(np.full(len(reach), cell) for cell in column.choices[:_MOST_CHOICES])]

        def difference_at(cells: Floats) -> Floats:
            trial = values.copy()
            trial[:, slot] = cells
            return space.rules.evaluate(lever.difference, space.apply(reach.rows, trial))

        here = values[:, slot]
        there = np.where(here == reach.low[:, slot], reach.high[:, slot], reach.low[:, slot])
        with np.errstate(all="ignore"):
            gap = difference_at(here)
            slope = (difference_at(there) - gap) / (there - here)
            root = space.nearest(reach, slot, here - gap / slope)
            root = root - difference_at(root) / slope
            step = 1.0 if column.whole else _NUDGE * np.maximum(np.abs(root), 1)
            edge = [space.nearest(reach, slot, root + side * step) for side in (0, -1, 1)]
        return [*edge, space.nearest(reach, slot, (here + start) / 2), start]
