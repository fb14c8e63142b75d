"""How the target, each oracle and the judge answered when last asked."""

from dataclasses import dataclass
from typing import Literal

from crucible_core.events.base import Event
from crucible_core.events.run import BatchTried, JudgeVoted, OracleVoted
from crucible_core.projections.rounds import VOTERS, Voter

SLOW_MS = 2000

Component = Literal["target"] | Voter
COMPONENTS: tuple[Component, ...] = ("target", *VOTERS)


@dataclass(frozen=True)
class Health:
    component: Component
    status: Literal["not asked", "ok", "slow", "abstains"] = "not asked"
    latency_ms: float | None = None


def health_shown_by(event: Event) -> Health | None:
    component: Component
    match event.decision:
        case BatchTried():
            component = "target"
        case OracleVoted(oracle=oracle):
            component = oracle
        case JudgeVoted(verdict="abstain"):
            return Health("judge", "abstains")
        case JudgeVoted():
            component = "judge"
        case _:
            return None
    latency = event.observed.latency_ms
    return Health(component, "slow" if latency and latency > SLOW_MS else "ok", latency)
