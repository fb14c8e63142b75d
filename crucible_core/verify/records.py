"""Whether the workspace's events say of each run what they must."""

from collections.abc import Sequence

from crucible_core.events.base import Event
from crucible_core.events.workspace import AboutRun, HaltRaised, RunRegistered, RunSealed
from crucible_core.policy.records import closing_records, registration
from crucible_core.verify.decisions import CheckedRun
from crucible_core.verify.findings import Drift
from crucible_core.verify.reading import Cursor, OutOfEvents


def check_records_of(checked: CheckedRun, decisions: str, records: Sequence[Event]) -> None:
    """They follow from the run's own events. `decisions` is its digest."""
    run = checked.first.stream
    due: list[AboutRun] = [registration(run, checked.opening, checked.first.hash)]
    if checked.conclusion:
        due += closing_records(checked.opening, checked.conclusion, decisions)
    cursor = Cursor(
        event
        for event in records
        if isinstance(event.decision, RunRegistered | RunSealed | HaltRaised)
        and event.decision.run == run
    )
    for record in due:
        try:
            cursor.expect(record)
        except OutOfEvents:
            raise Drift(f"The workspace's events lack the {record.kind} of {run}.") from None
    cursor.require_end(f"does not follow from the events of {run}")


def check_history(records: Sequence[Event]) -> None:
    """They agree with each other, which is all that can be asked without the runs' events."""
    cursor = Cursor(records)
    registered: dict[str, RunRegistered] = {}
    sealed: set[str] = set()
    while cursor.at_any():
        record = cursor.take(AboutRun)
        if isinstance(record, RunRegistered):
            cursor.require(record.run not in registered, "registers a run again")
            registered[record.run] = record
        cursor.require(record.run in registered, "speaks of a run that was never registered")
        cursor.require(not isinstance(record, HaltRaised), "follows no halted run")
        if isinstance(record, RunSealed):
            cursor.require(record.run not in sealed, "seals a run again")
            sealed.add(record.run)
            if record.outcome == "halted":
                _check_halt(cursor, registered[record.run], record)


def _check_halt(cursor: Cursor, run: RunRegistered, seal: RunSealed) -> None:
    cursor.require(cursor.at(HaltRaised), "seals a halted run, but its halt is missing")
    halt = cursor.take(HaltRaised)
    due = {"run": run.run, "target": run.target, "model": run.model, "recall": seal.recall}
    cursor.compare(halt, halt.model_copy(update=due))
    assert cursor.last is not None
    if signature := cursor.last.observed.signature:
        from crucible_core.evidence.halt_signature import halt_signature_holds

        cursor.require(halt_signature_holds(halt, signature), "has a signature that does not hold")
