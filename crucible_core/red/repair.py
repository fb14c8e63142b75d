"""Bringing attempts back within the constraints, so that few are wasted.

A comparison that gives the wrong answer is solved for one movable column. That lands on the
constraint's edge, where the best attempts usually are, and is the only way to meet an equality.
A fix may break the next comparison, so fixes spread outwards from the columns that lead the
attempt. A leader is pulled back only when nothing else helps, and the others then follow it.
"""

from dataclasses import dataclass

import numpy as np

from crucible_core.data.moves import MoveSpace, Reach
from crucible_core.data.table import Flags, Floats
from crucible_core.spec.expressions import Comparison

_NUDGE = 1e-9
_MOST_CHOICES = 8
_MOST_SWEEPS = 24


@dataclass(frozen=True)
class _Lever:
    """A column that can change a comparison's answer."""

    constraint: int
    comparison: Comparison
    slot: int


class Repair:
    def __init__(self, space: MoveSpace) -> None:
        self._space = space
        self._levers = [
            _Lever(index, comparison, slot)
            for index, constraint in enumerate(space.rules.constraints)
            for comparison in constraint.comparisons
            for slot, column in enumerate(space.columns)
            if space.layout.keys[column.position] in space.rules.sources(comparison.truth.columns)
        ]

    def __call__(
        self,
        reach: Reach,
        values: Floats,
        leaders: Flags,
        chance: np.random.Generator | None = None,
    ) -> Floats:
        """Attempts that the spec allows. One past repair comes back unmoved."""
        space, values, pinned = self._space, values.copy(), leaders.copy()
        levers = self._levers
        if chance is not None:
            levers = [levers[index] for index in chance.permutation(len(levers))]
        allowed = space.allows(reach, values)
        broken, released = np.flatnonzero(~allowed), np.zeros(len(values), dtype=bool)
        for _ in range(min(2 * len(levers), _MOST_SWEEPS)):
            if not len(broken):
                break
            part, held = reach.take(broken), pinned[broken]
            values[broken], changed = self._sweep(
                levers, part, values[broken], held, released[broken]
            )
            pinned[broken] = held
            allowed[broken] = space.allows(part, values[broken])
            hopeful = changed | ~released[broken]
            released[broken] = ~changed
            broken = broken[hopeful & ~allowed[broken]]
        return np.where(allowed[:, None], values, reach.start)

    def _sweep(
        self, levers: list[_Lever], reach: Reach, values: Floats, pinned: Flags, released: Flags
    ) -> tuple[Floats, Flags]:
        """Pull each lever once, pinning in place what it moves. Gives the rows that changed."""
        space, changed = self._space, np.zeros(len(values), dtype=bool)
        rows = space.sketch(reach, values)
        for lever in levers:
            usable = reach.free[:, lever.slot] & (~pinned[:, lever.slot] | (released & ~changed))
            breaks = reach.binds[:, lever.constraint] & ~space.sketch_rules.holds(
                lever.constraint, rows
            )
            chosen = np.flatnonzero(usable & breaks & ~self._is_right(lever, rows))
            if not len(chosen):
                continue
            part = reach.take(chosen)
            values[chosen], fixed = self._pull(lever, part, values[chosen])
            rows[chosen] = space.sketch(part, values[chosen])
            pulled = chosen[fixed]
            pinned[pulled[pinned[pulled, lever.slot]]] = False
            pinned[pulled, lever.slot] = changed[pulled] = True
        return values, changed

    def _pull(self, lever: _Lever, reach: Reach, values: Floats) -> tuple[Floats, Flags]:
        space, trial = self._space, values.copy()
        fixed = np.zeros(len(reach), dtype=bool)
        for cells in self._remedies(lever, reach, values):
            trial[:, lever.slot] = cells
            works = ~fixed & self._is_right(lever, space.sketch(reach, trial))
            works &= reach.moved(trial).sum(axis=1) <= space.max_moves
            values[works] = trial[works]
            fixed |= works
            if fixed.all():
                break
        return values, fixed

    def _is_right(self, lever: _Lever, rows: Floats) -> Flags:
        return (
            self._space.sketch_rules.evaluate(lever.comparison.truth, rows)
            == lever.comparison.wanted
        )

    def _remedies(self, lever: _Lever, reach: Reach, values: Floats) -> list[Floats]:
        """Cells to try in the lever's column, the likeliest first."""
        space, slot = self._space, lever.slot
        column, here, start = space.columns[slot], values[:, slot], reach.start[:, slot]

        def difference_at(cells: Floats) -> Floats:
            trial = values.copy()
            trial[:, slot] = cells
            return space.sketch_rules.evaluate(
                lever.comparison.difference, space.sketch(reach, trial)
            )

        listed: list[Floats] = []
        if column.choices is None:
            there = np.where(here == reach.low[:, slot], reach.high[:, slot], reach.low[:, slot])
        else:
            there = np.where(here == column.choices[0], column.choices[-1], column.choices[0])
            listed = [np.full(len(reach), cell) for cell in column.choices[:_MOST_CHOICES]]
        with np.errstate(all="ignore"):
            gap = difference_at(here)
            slope = (difference_at(there) - gap) / (there - here)
            root = here - gap / slope
            root = np.rint(root) if column.whole else root - difference_at(root) / slope
            step = 1.0 if column.whole else _NUDGE * np.maximum(np.abs(root), 1)
            edge = [space.nearest(reach, slot, root + side * step) for side in (0, -1, 1)]
        return [*edge, space.nearest(reach, slot, (here + start) / 2), start, *listed]
