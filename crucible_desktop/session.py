"""Keeps the total of the runs that have opened since the window did, whoever started them."""

from datetime import UTC, datetime

from PySide6.QtCore import QObject, Signal

from crucible_core.commands.runs import list_runs, read_events
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import CrucibleError
from crucible_core.projections.ledger import BILLED, Session, session_of, spend_of
from crucible_core.projections.live import LiveRun


class SessionTotal(QObject):
    changed = Signal(Session)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._since = datetime.now(UTC)
        self._micros: dict[str, int] = {}
        self._sealed: set[str] = set()

    def see(self, run: LiveRun) -> None:
        """The run on screen, whose ledger is already folded."""
        if run.opened_at >= self._since:
            self._micros[run.run] = run.ledger.spend_micros
        self.changed.emit(session_of(self._since, self._micros))

    def read(self, but: str) -> None:
        """Every other run, from the store."""
        try:
            for listing in list_runs(self._workspace):
                if listing.opened_at < self._since or listing.run in (but, *self._sealed):
                    continue
                with self._workspace.store() as store:
                    self._micros[listing.run] = spend_of(read_events(store, listing.run, BILLED))
                if listing.outcome:
                    self._sealed.add(listing.run)
        except CrucibleError:
            # The follower and the launcher say why the store cannot be read.
            return
        self.changed.emit(session_of(self._since, self._micros))
