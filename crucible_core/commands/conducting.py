"""Carrying a run to its outcome: storing what the arena decides, and heeding the reviewer."""

import threading
import time
from collections.abc import Callable, Iterable

from crucible_core.arena.rounds import Commit
from crucible_core.arena.sample import Sample
from crucible_core.commands.journal import Journal
from crucible_core.commands.overtaking import is_overtaken
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import Cancelled, WorkspaceError
from crucible_core.events.base import Event
from crucible_core.events.run import FullyTested, RoundClosed, RunConcluded, RunPaused, RunUnpaused

_LOOK_SECONDS = 0.1
_CANCELLED = "The reviewer cancelled it."


def checkpoint_of(cancel: threading.Event | None) -> Callable[[], None]:
    def checkpoint() -> None:
        if cancel and cancel.is_set():
            raise Cancelled(_CANCELLED)

    return checkpoint


class Conductor:
    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        on_event: Callable[[Event], None] | None,
        cancel: threading.Event | None,
    ) -> None:
        self._workspace = workspace
        self._journal = journal
        self._on_event = on_event
        self._heed_caller = checkpoint_of(cancel)
        self._next_look = 0.0
        self._paused_seconds = 0.0
        self._is_recording = False
        """Until then a resumed run is replayed, which stores nothing, so a pause has to wait."""

    def announce(self, events: Iterable[Event]) -> None:
        if self._on_event:
            for event in events:
                self._on_event(event)

    def record(self, commits: Iterable[Commit], sample: Sample) -> None:
        self._is_recording = True
        try:
            for commit in commits:
                self.announce(self._store(commit, sample))
                self._next_look = 0
        except WorkspaceError as error:
            run = self._journal.run
            raise WorkspaceError(
                f"{error} Run {run} is interrupted, and keeps all that it had stored: "
                f"`crucible resume {run}` carries it on."
            ) from error

    def checkpoint(self) -> None:
        """Raises Cancelled, and does not return while the run is paused."""
        self._heed_caller()
        if (start := time.perf_counter()) < self._next_look:
            return
        if self._must_wait():
            self.announce(self._journal.mark(RunPaused()))
            while self._must_wait():
                time.sleep(_LOOK_SECONDS)
            self.announce(self._journal.mark(RunUnpaused()))
            self._paused_seconds += time.perf_counter() - start
        self._next_look = time.perf_counter() + _LOOK_SECONDS

    def clock(self) -> float:
        """Seconds. It stands still in a pause, which is no part of a step's latency."""
        return time.perf_counter() - self._paused_seconds

    def _must_wait(self) -> bool:
        self._heed_caller()
        if self._workspace.is_requested(self._journal.run, "cancel"):
            raise Cancelled(_CANCELLED)
        return self._is_recording and self._workspace.is_requested(self._journal.run, "pause")

    def _store(self, commit: Commit, sample: Sample) -> list[Event]:
        journal = self._journal
        # One transaction, so that no other run comes between this look and the certificate.
        with journal.store.transaction():
            match [entry.decision for entry in commit]:
                case [
                    FullyTested() as test,
                    *_,
                    RoundClosed(queries=unbilled),
                    RunConcluded(outcome="certified", figures=figures),
                ] if is_overtaken(journal.store, journal.run, sample, test, figures):
                    return journal.stop("blocked", unbilled)
            return journal.commit(
                ((entry.decision, entry.latency_ms) for entry in commit),
                (blob for entry in commit for blob in entry.blobs),
            )
