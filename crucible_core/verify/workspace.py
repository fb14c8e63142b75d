"""The four checks on a workspace's own store.

1. integrity: every stream's chain holds, every run begins and ends as the workspace's stream says,
   and every input is still there under its hash.
2. decisions: every run's decisions follow, and so does what the workspace's stream says of it.
3. witnesses and 4. rerun: each run is replayed from its stored inputs.
"""

from collections.abc import Iterator
from hashlib import sha256

from crucible_core.arena.inputs import Source, load_inputs
from crucible_core.errors import BadInput
from crucible_core.events.base import Event, Provenance
from crucible_core.events.run import RunConcluded, RunOpened
from crucible_core.events.workspace import WORKSPACE_STREAM, HaltRaised, RunRegistered, RunSealed
from crucible_core.policy.records import closing_records, registration
from crucible_core.store.chain import DecisionsDigest, first_break
from crucible_core.store.database import Store
from crucible_core.verify.decisions import check_decisions
from crucible_core.verify.findings import CheckName, Drift, Finding, worst
from crucible_core.verify.progress import Progress
from crucible_core.verify.reading import Cursor, OutOfEvents, strictly
from crucible_core.verify.replay import RecordedRun, replay

NOT_CHECKED = Finding("UNVERIFIABLE", "Not checked, because the record is not intact.")


def verify_store(store: Store, progress: Progress) -> dict[CheckName, Finding]:
    with store.snapshot():
        runs = [stream for stream in store.streams() if stream != WORKSPACE_STREAM]
        progress.report("integrity", 0)
        try:
            integrity = _check_integrity(store, runs)
        except Drift as drift:
            integrity = drift.finding
        progress.report("decisions", 0)
        try:
            decisions = _check_decisions(store, runs)
        except Drift as drift:
            decisions = drift.finding
        replays: list[dict[CheckName, Finding]]
        if integrity.verdict != "MATCH":
            decisions = decisions if decisions.verdict == "DRIFT" else NOT_CHECKED
            replays = [{"witnesses": NOT_CHECKED, "rerun": NOT_CHECKED}]
        else:
            replays = [_replay(store, run, progress) for run in runs]
    return {
        "integrity": integrity,
        "decisions": decisions,
        "witnesses": _over_runs([each["witnesses"] for each in replays]),
        "rerun": _over_runs([each["rerun"] for each in replays]),
    }


def _check_integrity(store: Store, runs: list[str]) -> Finding:
    for stream in (WORKSPACE_STREAM, *runs):
        if broken := first_break(store.read(stream)):
            raise Drift(f"In {stream}, {broken.reason}.")
    records = list(strictly(store.read(WORKSPACE_STREAM)))
    registered = {
        each.decision.run: each.decision
        for each in records
        if isinstance(each.decision, RunRegistered)
    }
    seals = {
        each.decision.run: each.decision for each in records if isinstance(each.decision, RunSealed)
    }
    total, blobs = len(records), set[str]()
    for run in dict.fromkeys([*registered, *seals, *runs]):
        first, head = next(store.read(run), None), store.head(run)
        if first is None or head is None:
            raise Drift.at(run, 1, "is missing, with all the rest of the run")
        if run not in registered or registered[run].opening != first.hash:
            raise Drift.at(run, 1, "is not the opening that the workspace's stream records")
        if seal := seals.get(run):
            if head.seq < seal.events:
                raise Drift.at(
                    run, head.seq + 1, f"is missing: the run was sealed with {seal.events}"
                )
            if head.seq > seal.events:
                raise Drift.at(run, seal.events + 1, "was added after the run was sealed")
            if head.hash != seal.head:
                raise Drift(f"The chain of {run} was rebuilt: it does not end as it was sealed.")
        elif head.kind == RunConcluded.kind:
            raise Drift.at(WORKSPACE_STREAM, len(records) + 1, f"is missing: {run} has no seal")
        files = _opening(store, run)[1].files
        for file in (files.spec, files.model, files.table):
            if (
                file.sha256 not in blobs
                and sha256(store.blob(file.sha256) or b"").hexdigest() != file.sha256
            ):
                raise Drift(
                    f"The stored copy of {file.name}, an input of {run}, is lost or changed."
                )
            blobs.add(file.sha256)
        total += head.seq
    return Finding("MATCH", f"All {total:,} events and {len(blobs)} stored files are intact.")


def _check_decisions(store: Store, runs: list[str]) -> Finding:
    records = list(strictly(store.read(WORKSPACE_STREAM)))
    unfinished = 0
    for run in runs:
        try:
            checked = check_decisions(strictly(store.read(run)))
        except OutOfEvents:
            raise Drift.at(run, 1, "is missing") from None
        due: list[RunRegistered | RunSealed | HaltRaised] = [
            registration(run, checked.opening, checked.first.hash)
        ]
        if checked.conclusion:
            digest = DecisionsDigest()
            for event in store.read(run):
                digest.add(event)
            due += closing_records(checked.opening, checked.conclusion, digest.hex)
        else:
            unfinished += 1
        cursor = Cursor(_records_of(run, records))
        for record in due:
            try:
                cursor.expect(record)
            except OutOfEvents:
                raise Drift(f"The workspace's stream lacks the {record.kind} of {run}.") from None
        cursor.require_end(f"does not follow from the events of {run}")
    note = (
        f" Runs with no outcome yet, checked as far as they go: {unfinished}." if unfinished else ""
    )
    return Finding(
        "MATCH", f"Every figure, vote count, halt and outcome follows from earlier events.{note}"
    )


def _records_of(run: str, records: list[Event]) -> Iterator[Event]:
    for event in records:
        if (
            isinstance(event.decision, RunRegistered | RunSealed | HaltRaised)
            and event.decision.run == run
        ):
            yield event


def _opening(store: Store, run: str) -> tuple[RunOpened, Provenance]:
    first = next(strictly(store.read(run)))
    if not isinstance(first.decision, RunOpened) or first.observed.provenance is None:
        raise Drift.at(run, 1, "does not open a run")
    return first.decision, first.observed.provenance


def _replay(store: Store, run: str, progress: Progress) -> dict[CheckName, Finding]:
    opening, provenance = _opening(store, run)
    model, table = (
        Source(file.name, store.blob(file.sha256) or b"")
        for file in (provenance.files.model, provenance.files.table)
    )
    try:
        inputs = load_inputs(opening.spec, model, table)
    except BadInput as error:
        unread = Finding("UNVERIFIABLE", f"The inputs of {run} cannot be read. {error}")
        return {"witnesses": unread, "rerun": unread}
    head = store.head(run)
    recorded = RecordedRun(
        opening, provenance.versions, head.seq if head else 1, lambda: store.read(run)
    )
    return replay(recorded, inputs, progress)


def _over_runs(findings: list[Finding]) -> Finding:
    if not findings:
        return Finding("UNVERIFIABLE", "The workspace has no run to replay.")
    finding = worst(findings)
    if finding.verdict == "MATCH" and len(findings) > 1:
        return Finding(
            "MATCH", f"It holds in all {len(findings)} runs. The last: {findings[-1].reason}"
        )
    return finding
