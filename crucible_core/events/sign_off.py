"""What a reviewer records about a finished run, in the workspace's stream. No outcome reads it."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from crucible_core.events.values import Outcome, Sha256
from crucible_core.events.workspace import AboutRun

MAX_NAME = 100
MAX_TEXT = 2_000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Prose = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Severity = Literal["low", "medium", "high", "critical"]
Opinion = Literal["approve", "approve_with_conditions", "reject"]


class ByReviewer(AboutRun):
    head: Sha256
    """The hash of the run's last event, so that it speaks of no other run."""
    by: Name
    """As typed. It is no signature."""


class FindingRaised(ByReviewer):
    """Something that somebody must put right."""

    kind = "finding.raised"

    text: Prose
    severity: Severity
    owner: Name
    due: date


class OpinionGiven(ByReviewer):
    """It supersedes every earlier opinion on its run."""

    kind = "opinion.given"

    outcome: Outcome
    """What the reviewer had before them."""
    opinion: Opinion
    conditions: Prose | None
    reason: Prose | None
    lapses: date | None
    """The first day, in UTC, on which it no longer holds. Only a rejection may have none."""
