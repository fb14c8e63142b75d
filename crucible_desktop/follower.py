"""Tails one run in the store, and announces its state whenever that changes."""

from PySide6.QtCore import QObject, QTimer, Signal

from crucible_core.commands.runs import Feed
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import CrucibleError
from crucible_core.events.workspace import WORKSPACE_STREAM
from crucible_core.projections.live import LiveFold, LiveRun
from crucible_desktop.halt_signer import halt_signer

POLL_MS = 150


class Follower(QObject):
    changed = Signal(LiveRun, object)
    """The run, and who signed its halt."""
    trouble = Signal(str)
    """Why the store could not be read; empty once it can be again."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._run = ""
        self._fold = LiveFold(self._run)
        self._feeds: list[Feed] = []
        self._shown: LiveRun | None = None
        self._halt_signer: str | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def follow(self, run: str) -> None:
        self.stop()
        self._run, self._fold, self._shown = run, LiveFold(run), None
        self._halt_signer = None
        self._timer.start()
        self._poll()

    def stop(self) -> None:
        self._timer.stop()
        while self._feeds:
            self._feeds.pop().close()

    def _poll(self) -> None:
        try:
            state = self._read()
        except CrucibleError as error:
            self.trouble.emit(str(error))
            return
        self.trouble.emit("")
        if state and state != self._shown:
            self._shown = state
            self.changed.emit(state, self._halt_signer)

    def _read(self) -> LiveRun | None:
        # Asked first: a writer that ends after this has committed all that it ever will.
        alive = self._workspace.is_running(self._run)
        if not self._feeds:
            self._feeds = [Feed(self._workspace, name) for name in (self._run, WORKSPACE_STREAM)]
        for feed in self._feeds:
            events = feed.poll()
            self._fold.take(events)
            self._halt_signer = self._halt_signer or halt_signer(self._run, events)
        return self._fold.state(writer_alive=alive)
