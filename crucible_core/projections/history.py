"""What the workspace has on record about one target."""

from collections.abc import Sequence

from crucible_core.events.base import Event
from crucible_core.events.workspace import AboutRun, Exported, RunRegistered


def history_of(records: Sequence[Event], run: str) -> list[Event]:
    """The workspace's events on every run of this run's target.

    Two model files are one target if they score a table alike, so a lucky run cannot be set apart
    by renaming the spec or adding a blank line to the model.
    """
    others = [each.decision for each in records if isinstance(each.decision, RunRegistered)]
    related = [each for each in others if each.run == run]
    runs, marks = set[str](), set[str]()
    while related:
        runs |= {each.run for each in related}
        marks |= {mark for each in related for mark in (each.model, each.scores)}
        related = [
            each for each in others if each.run not in runs and marks & {each.model, each.scores}
        ]
    return [
        event
        for event in records
        if isinstance(event.decision, AboutRun)
        and event.decision.run in runs
        and not isinstance(event.decision, Exported)
    ]
