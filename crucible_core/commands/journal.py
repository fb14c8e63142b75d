"""Writing a run's decisions, with what the workspace's own stream must say of them."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from crucible_core.events.base import Decision, Event, Observed, Provenance
from crucible_core.events.run import RunConcluded, RunOpened
from crucible_core.events.workspace import WORKSPACE_STREAM, HaltRaised
from crucible_core.evidence.halt_signature import sign_halt
from crucible_core.evidence.identity import Identity
from crucible_core.policy.records import closing_records, registration
from crucible_core.projections.typed import as_draft, as_event
from crucible_core.store.chain import DecisionsDigest
from crucible_core.store.database import Store


def new_run_id() -> str:
    return f"r_{secrets.token_hex(4)}"


def now() -> datetime:
    return datetime.now(UTC)


def note(
    store: Store, decisions: Iterable[Decision], signer: Identity | None = None
) -> list[Event]:
    """Append to the workspace's own stream. The `signer` signs a halt."""
    drafts = []
    for decision in decisions:
        signed = (
            sign_halt(decision, signer) if signer and isinstance(decision, HaltRaised) else None
        )
        drafts.append(as_draft(decision, Observed(at=now(), signature=signed)))
    return [as_event(stored) for stored in store.append(WORKSPACE_STREAM, drafts)]


class Journal:
    def __init__(self, store: Store, run: str, opening: RunOpened, signer: Identity | None) -> None:
        self._signer = signer
        self._store = store
        self._run = run
        self.opening = opening
        self._digest = DecisionsDigest()

    def open(self, provenance: Provenance) -> list[Event]:
        with self._store.transaction():
            events = self._append([(self.opening, Observed(at=now(), provenance=provenance))])
            note(self._store, [registration(self._run, self.opening, events[0].hash)])
        return events

    def commit(
        self, entries: Iterable[tuple[Decision, float | None]], blobs: Iterable[bytes] = ()
    ) -> list[Event]:
        """Each entry is a decision and the milliseconds that it took."""
        with self._store.transaction():
            for blob in blobs:
                self._store.put_blob(blob)
            events = self._append(
                [(each, Observed(at=now(), latency_ms=latency)) for each, latency in entries]
            )
            if isinstance(events[-1].decision, RunConcluded):
                records = closing_records(self.opening, events[-1], self._digest.hex)
                note(self._store, records, self._signer)
        return events

    def _append(self, parts: list[tuple[Decision, Observed]]) -> list[Event]:
        stored = self._store.append(self._run, [as_draft(*each) for each in parts])
        for event in stored:
            self._digest.add(event)
        return [as_event(event) for event in stored]
