"""The events of the workspace's own stream."""

from crucible_core.events.base import Decision
from crucible_core.events.values import Count, Figure, Outcome, Sha256

WORKSPACE_STREAM = "workspace"


class RunRegistered(Decision):
    """Written together with the run's opening event."""

    kind = "run.registered"

    run: str
    opening: Sha256
    """The hash of that event."""
    target: str
    model: Sha256
    table: Sha256
    seed: Count


class RunSealed(Decision):
    """Written together with the run's last event, so that cutting a run short shows."""

    kind = "run.sealed"

    run: str
    outcome: Outcome
    recall: Figure
    events: Count
    head: Sha256
    decisions: Sha256


class HaltRaised(Decision):
    """Written together with the seal of a halted run."""

    kind = "halt.raised"

    halt: str
    run: str
    target: str
    model: Sha256
    round: Count
    recall: Figure
    red_line: float
    reference: str
    """The governing document that the spec names."""
