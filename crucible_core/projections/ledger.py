"""What a run has cost, in target queries and in dollars."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from crucible_core.events.run import GateMeasured, RoundClosed, RunStopped
from crucible_core.policy.ledger import MICROS
from crucible_core.projections.rounds import Round

WARNING_SHARE = 0.7
DANGER_SHARE = 0.9

SpendLevel = Literal["calm", "warning", "danger"]


@dataclass(frozen=True)
class Ledger:
    queries: int
    last_round_queries: int | None
    queries_a_round: float | None
    """The mean of the ordinary rounds: one full self-test can outweigh them all."""
    projected_queries: float | None
    """If every round that is left were an ordinary one."""
    spend: float
    ceiling: float

    @property
    def share_spent(self) -> float:
        if self.ceiling == 0:
            return 1.0 if self.spend else 0.0
        return self.spend / self.ceiling

    @property
    def level(self) -> SpendLevel:
        if self.share_spent > DANGER_SHARE:
            return "danger"
        return "warning" if self.share_spent >= WARNING_SHARE else "calm"


def ledger_of(
    rounds: Sequence[Round],
    *,
    outside_rounds: Sequence[GateMeasured | RunStopped],
    ceiling: float,
    planned_rounds: int,
) -> Ledger:
    lines = [each.closed for each in rounds if each.closed]
    ordinary = [each.closed.queries for each in rounds if each.closed and not each.is_full]
    billed: list[GateMeasured | RoundClosed | RunStopped] = [*outside_rounds, *lines]
    queries = sum(line.queries for line in billed)
    mean = fmean(ordinary) if ordinary else None
    rounds_left = planned_rounds - len(lines)
    return Ledger(
        queries=queries,
        last_round_queries=lines[-1].queries if lines else None,
        queries_a_round=mean,
        projected_queries=None if mean is None else queries + mean * rounds_left,
        spend=sum(line.spend_micros for line in billed) / MICROS,
        ceiling=ceiling,
    )
