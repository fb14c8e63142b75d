"""Tells the pages when any process has written to the store, and when the store is lost."""

from PySide6.QtCore import QObject, QTimer, Signal

from crucible_core.commands.feed import PATIENCE_SECONDS, require_store
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import CrucibleError
from crucible_core.events.workspace import WORKSPACE_STREAM
from crucible_desktop.job import Job

POLL_MS = 1000


class Watch(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self.reader = Workspace(workspace.path, busy_seconds=PATIENCE_SECONDS)
        self.problem = ""
        """Why the store cannot be read, while it cannot."""
        self._has_seen_store = False
        self._seen: tuple[str, str] | None = None
        self._job = Job(self)
        timer = QTimer(self, interval=POLL_MS)
        timer.timeout.connect(self._look_if_idle)
        timer.start()

    def look_afresh(self) -> None:
        """Tells of a change even if there was none."""
        self._seen = None
        self._look()

    def has_store(self) -> bool:
        """From any thread. Raises if it has gone, or the workspace would pass for a new one."""
        if self._has_seen_store:
            require_store(self.reader)
        elif self.reader.exists:
            self._has_seen_store = True
        return self._has_seen_store

    def _look_if_idle(self) -> None:
        if not self._job.is_busy:
            self._look()

    def _look(self) -> None:
        self._job.begin(self._head, self._compare, self._lose)

    def _head(self) -> str:
        """Each run's opening and end, halt, try, override and assessment moves this."""
        if not self.has_store():
            return ""
        with self.reader.store() as store:
            head = store.head(WORKSPACE_STREAM)
        return head.hash if head else ""

    def _lose(self, error: CrucibleError) -> None:
        self._compare("", str(error))

    def _compare(self, head: str, problem: str = "") -> None:
        if (head, problem) != self._seen:
            self._seen, self.problem = (head, problem), problem
            self.changed.emit()
