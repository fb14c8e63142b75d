"""One review, run off the UI thread. It hands the window a run's id and nothing else."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QThread, Signal

from crucible_core.commands.workspace import Workspace
from crucible_core.errors import Cancelled, CrucibleError
from crucible_core.events.base import Event
from crucible_core.events.values import Options

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    spec: Path
    model: Path
    data: Path
    options: Options


def demo_request(workspace: Workspace) -> Request:
    from crucible_core.commands.demo import write_demo

    files = write_demo(workspace)
    return Request(files.spec, files.model, files.data, Options())


class ReviewJob(QThread):
    opened = Signal(str)
    failed = Signal(str)

    def __init__(
        self, workspace: Workspace, make_request: Callable[[], Request], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._make_request = make_request
        self._cancel = threading.Event()
        self.run_id: str | None = None

    @property
    def is_cancelled(self) -> bool:
        return self._cancel.is_set()

    def cancel(self) -> None:
        self._cancel.set()

    def run(self) -> None:
        try:
            self._review()
        except Cancelled:
            return
        except CrucibleError as error:
            self.failed.emit(str(error))
        except Exception as error:
            # Nothing above this thread would tell the reviewer.
            log.exception("The review failed")
            self.failed.emit(f"Crucible met an unexpected {type(error).__name__}: {error}")

    def _review(self) -> None:
        # These take seconds to import, which the UI thread must not spend.
        from crucible_core.commands.review import prepare, run_review

        request = self._make_request()
        review = prepare(request.spec, request.model, request.data, request.options)
        if not self.is_cancelled:
            run_review(self._workspace, review, self._learn_run_id, self._cancel)

    def _learn_run_id(self, event: Event) -> None:
        if self.run_id is None:
            self.run_id = event.stream
            self.opened.emit(event.stream)
