"""Tells a page when to read the store: on turning to it, and when any process has written."""

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from crucible_core.commands.workspace import Workspace
from crucible_core.events.workspace import WORKSPACE_STREAM
from crucible_desktop.job import Job

POLL_MS = 1000


class Watch(QObject):
    changed = Signal()

    def __init__(self, page: QWidget, workspace: Workspace) -> None:
        super().__init__(page)
        self._workspace = workspace
        self._seen: str | None = None
        self._job = Job(self)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look)
        page.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._seen = None
            self._timer.start()
            self._look()
        elif event.type() == QEvent.Type.Hide:
            self._timer.stop()
        return False

    def _look(self) -> None:
        if not self._job.is_busy:
            self._job.begin(self._head, self._compare, lambda error: self._compare(str(error)))

    def _head(self) -> str:
        """Each run's opening and end, halt, try, override and assessment moves this."""
        if not self._workspace.exists:
            return ""
        with self._workspace.store() as store:
            head = store.head(WORKSPACE_STREAM)
        return head.hash if head else ""

    def _compare(self, head: str) -> None:
        if head != self._seen:
            self._seen = head
            self.changed.emit()
