"""The tactics that slipped in one run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from crucible_core.events.run import TacticCatalogued
from crucible_core.events.values import OracleName, Tactic


@dataclass(frozen=True)
class CapturedTactic:
    tactic: Tactic
    rounds: tuple[int, ...]
    wins: int
    evades: tuple[OracleName, ...]
    """The oracles that passed every one of its wins."""


def capture(before: CapturedTactic | None, entry: TacticCatalogued) -> CapturedTactic:
    if before is None:
        return CapturedTactic(entry.tactic, (entry.round,), entry.wins, entry.evades)
    return CapturedTactic(
        entry.tactic,
        (*before.rounds, entry.round),
        before.wins + entry.wins,
        tuple(oracle for oracle in before.evades if oracle in entry.evades),
    )


def columns_by_wins(catalog: Iterable[CapturedTactic]) -> list[str]:
    """The moved columns, those behind the most evasions first."""
    wins: Counter[str] = Counter()
    for captured in catalog:
        wins.update({step.column: captured.wins for step in captured.tactic.steps})
    return [column for column, _ in wins.most_common()]
