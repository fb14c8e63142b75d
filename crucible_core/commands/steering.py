"""Pausing and cancelling a run, whichever process writes it. None of these waits for the writer."""

from contextlib import suppress

from crucible_core.commands.journal import Journal
from crucible_core.commands.workspace import Taken, Workspace


def pause(workspace: Workspace, run: str) -> None:
    """The writer records `RunPaused` at its next checkpoint. With no writer, nothing happens."""
    workspace.request(run, "pause")


def unpause(workspace: Workspace, run: str) -> None:
    workspace.withdraw(run, "pause")


def cancel(workspace: Workspace, run: str) -> None:
    """The run ends as stopped, an interrupted one at once. One that has an outcome keeps it."""
    while not workspace.request(run, "cancel"):
        # Someone may resume it just now, and must then be asked.
        with suppress(Taken), workspace.store() as store, workspace.writing(run):
            journal = Journal.reopen(store, run, signer=None)
            if not journal.course.is_over:
                journal.stop("cancelled")
            return
