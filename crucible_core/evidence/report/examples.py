"""Choosing the few evasions that the report shows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from crucible_core.events.run import RoundTallied
from crucible_core.events.values import Figure, Tactic, Witness

MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Evasion:
    witness: Witness
    tactic: Tactic | None
    round: int
    asr: Figure
    event: int

    @property
    def rank(self) -> tuple[float, int, int, int]:
        """Worst first: from the round that slipped most often, then with the fewest moves."""
        return -(self.asr.value or 0), len(self.witness.moves), self.event, self.witness.row


_Trait = Callable[[Evasion], Hashable]


def _row(evasion: Evasion) -> Hashable:
    return evasion.witness.row


def _tactic(evasion: Evasion) -> Hashable:
    return evasion.tactic


def _columns(evasion: Evasion) -> Hashable:
    return frozenset(evasion.witness.moves)


# What examples should differ in, from the most varied choice to the least.
_VARIETIES: tuple[tuple[_Trait, ...], ...] = ((_row, _columns, _tactic), (_row, _tactic), (_row,))


class WorstEvasions:
    def __init__(self) -> None:
        self.kept: tuple[Evasion, ...] = ()
        self._varied = False

    def offer(self, tally: RoundTallied, tactic: Tactic | None, event: int) -> None:
        if not tally.witnesses:
            return
        if self._varied and (tally.asr.value or 0) < (self.kept[-1].asr.value or 0):
            return
        cheapest = sorted(tally.witnesses, key=lambda witness: (len(witness.moves), witness.row))
        offered = (
            Evasion(witness, tactic, tally.round, tally.asr, event)
            for witness in cheapest[:MOST_EXAMPLES]
        )
        self._choose(sorted((*self.kept, *offered), key=lambda evasion: evasion.rank))

    def _choose(self, ranked: list[Evasion]) -> None:
        chosen: list[Evasion] = []
        for traits in _VARIETIES:
            for evasion in ranked:
                if len(chosen) < MOST_EXAMPLES and all(
                    trait(evasion) != trait(other) for other in chosen for trait in traits
                ):
                    chosen.append(evasion)
            if len(chosen) == MOST_EXAMPLES:
                self._varied = _tactic in traits
                break
        self.kept = tuple(sorted(chosen, key=lambda evasion: evasion.rank))
