"""The search for evasions, on many rows at once.

Each row climbs down from its own parent attempt, a generation at a time, and starts afresh when it
stalls. While the target still flags a row, the way down is the target's score alone, so the first
attempt to pass is also the result of an attack on the target with no verifier.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crucible_core.data.moves import Reach
from crucible_core.data.table import Flags, Floats, Indices
from crucible_core.events.values import Tactic
from crucible_core.oracles.verifier import HELD, SLIPPED
from crucible_core.red.proposals import BLENDS, FRESH, GENERATION, Donors, Proposals

_PATIENCE = 6
"""Generations with no gain before a row starts afresh."""
_BLOCK_ROWS = 512
_BLENDED = (3, 6)
"""Each blend joins this many of a generation's best changes."""
# Scores that differ only in a CPU's last bits must steer the search the same way.
_DIGITS = 10


@dataclass(frozen=True)
class Opponent:
    """What every search of a run works with."""

    proposals: Proposals
    resistance: Callable[[Floats], Floats]
    checkpoint: Callable[[], None] = lambda: None
    """Called often; it raises to end the work."""

    def attempts(self, reach: Reach, tactic: Tactic) -> Floats:
        """The tactic on each row, as far as the spec allows."""
        values = self.proposals.space.follow(reach, tactic.steps)
        return self.proposals.repair(reach, values, leaders=reach.moved(values))


class Search:
    def __init__(
        self,
        opponent: Opponent,
        rows: Floats,
        chance: np.random.Generator,
        locked: int | None = None,
    ) -> None:
        """`rows` are ones that the target flags. The column in slot `locked` does not move."""
        self._opponent = opponent
        self._space = opponent.proposals.space
        self._chance = chance
        self.reach = self._space.reach(rows)
        if locked is not None:
            self.reach.free[:, locked] = False
            self.reach.low[:, locked] = self.reach.high[:, locked] = self.reach.start[:, locked]
        self.best = self.reach.start.copy()
        """Each row's attempt of least resistance."""
        self.least = np.full(len(rows), np.inf)
        self._parents, self._parent_resistance = self.best.copy(), self.least.copy()
        self._blends = np.repeat(self.best[:, None], BLENDS, axis=1)
        self._stalled = np.zeros(len(rows), dtype=np.intp)
        self._shrunk = np.zeros(len(rows), dtype=bool)

    @property
    def slipped(self) -> Flags:
        return self.least == SLIPPED

    @property
    def passed_target(self) -> Flags:
        return self.least < HELD

    @property
    def immovable(self) -> Flags:
        return np.isinf(self.least)

    def run(self, attempts: int, among: Flags | bool = True) -> None:
        """Give the surviving rows that many more attempts each."""
        for _ in range(-(-attempts // GENERATION)):
            alive = np.flatnonzero(among & ~self.slipped & self.reach.free.any(axis=1))
            givers = np.flatnonzero(self.slipped if self.slipped.any() else self.passed_target)
            donors = Donors(self.reach.take(givers), self.best[givers])
            for start in range(0, len(alive), _BLOCK_ROWS):
                self._opponent.checkpoint()
                self._advance(alive[start : start + _BLOCK_ROWS], donors)

    def offer(self, indices: Indices, values: Floats) -> Floats:
        """Try one allowed attempt on each of these distinct rows, and give its resistance."""
        resistance = self._measure(self.reach.take(indices), values)
        self._keep(indices, values, resistance)
        better = resistance < self._parent_resistance[indices]
        self._parents[indices[better]] = values[better]
        self._parent_resistance[indices[better]] = resistance[better]
        return resistance

    def follow(self, indices: Indices, tactic: Tactic) -> Floats:
        """Offer a tactic to these rows."""
        return self.offer(indices, self._opponent.attempts(self.reach.take(indices), tactic))

    def shrink(self) -> None:
        """Take back every move that the new evasions can do without."""
        indices = np.flatnonzero(self.slipped & ~self._shrunk)
        self._shrunk[indices] = True
        for slot in range(self.best.shape[1] if len(indices) else 0):
            rows = indices[self.reach.moved(self.best)[indices, slot]]
            reach, values = self.reach.take(rows), self.best[rows]
            values[:, slot] = reach.start[:, slot]
            values = np.where(self._space.allows(reach, values)[:, None], values, reach.start)
            spare = self._measure(reach, values) == SLIPPED
            self.best[rows[spare]] = values[spare]

    def _advance(self, rows: Indices, donors: Donors) -> None:
        parents, standing = self._parents[rows], self._parent_resistance[rows]
        wide, values = self._opponent.proposals.generation(
            self.reach.take(rows), parents, self._blends[rows], donors, self._chance
        )
        resistance = self._measure(wide, values, np.repeat(parents, GENERATION, axis=0))
        resistance = resistance.reshape(len(rows), GENERATION)
        values = values.reshape(len(rows), GENERATION, -1)
        each = np.arange(len(rows))
        order = np.argsort(resistance, axis=1, kind="stable")
        self._keep(rows, values[each, order[:, 0]], resistance[each, order[:, 0]])

        gained = resistance[each, order[:, 0]] < standing
        self._stalled[rows] = np.where(gained, 0, self._stalled[rows] + 1)
        afresh = self._stalled[rows] >= _PATIENCE
        fresh = GENERATION - FRESH + resistance[:, -FRESH:].argmin(axis=1)
        heir = np.where(afresh, fresh, order[:, 0])
        # An equal attempt takes over too, which lets a row drift across a plateau.
        succeeds = afresh | (resistance[each, heir] <= standing)
        self._parents[rows[succeeds]] = values[each, heir][succeeds]
        self._parent_resistance[rows[succeeds]] = resistance[each, heir][succeeds]
        self._stalled[rows[afresh]] = 0

        blend = self._parents[rows]
        for rank in range(1, max(_BLENDED)):
            sibling = values[each, order[:, rank]]
            helped = ~afresh & (resistance[each, order[:, rank]] < standing)
            blend = np.where(helped[:, None] & (blend == parents), sibling, blend)
            if rank + 1 in _BLENDED:
                self._blends[rows, _BLENDED.index(rank + 1)] = blend

    def _measure(self, reach: Reach, values: Floats, known: Floats | None = None) -> Floats:
        """Infinite for an attempt that moves nothing or repeats a `known` one."""
        moved = reach.moved(values).any(axis=1)
        if known is not None:
            moved &= ((values != known) & ~np.isnan(values)).any(axis=1)
        resistance = np.full(len(values), np.inf)
        attempts = self._space.apply(reach.rows[moved], values[moved])
        resistance[moved] = np.round(self._opponent.resistance(attempts), _DIGITS)
        return resistance

    def _keep(self, rows: Indices, values: Floats, resistance: Floats) -> None:
        better = resistance < self.least[rows]
        self.best[rows[better]] = values[better]
        self.least[rows[better]] = resistance[better]
