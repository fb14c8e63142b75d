"""Slow work, kept off the UI thread."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from crucible_core.errors import Cancelled, CrucibleError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Answer = Callable[[], None]


class _Abandoned(BaseException):
    """No error, so nothing on its way out records it: the work ends as if its process had."""


class _Cancellation(threading.Event):
    """Work looks at this at each of its checkpoints, so here is where it can be abandoned."""

    is_abandoned = False

    def is_set(self) -> bool:
        if self.is_abandoned and threading.current_thread() is not threading.main_thread():
            raise _Abandoned
        return super().is_set()


class Job(QThread):
    """Does one piece of work at a time, and answers on the UI thread once that has ended."""

    told = Signal(object)
    """What the work has to say on the way."""
    idle = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cancelled = _Cancellation()
        self._current: Callable[[], Answer] | None = None
        self._next: Callable[[], Answer] | None = None
        self._start_cancelled = self._is_shut_down = False
        self._answer: Answer | None = None
        self.finished.connect(self._deliver)

    @property
    def is_busy(self) -> bool:
        return self._current is not None

    def begin(
        self,
        work: Callable[[], Result],
        on_done: Callable[[Result], None],
        on_failed: Callable[[CrucibleError], None],
    ) -> None:
        """Work that is still under way is cancelled, and its answer is dropped."""
        # A late timer or signal may still ask, and Qt aborts if it deletes a thread that runs.
        if self._is_shut_down:
            return
        self._next = partial(_attempt, work, on_done, on_failed)
        self._start_cancelled = False
        if self.is_busy:
            self.cancelled.set()
        else:
            self._start_next()

    def cancel(self) -> None:
        """Reaches work that is waiting for its turn, too."""
        self.cancelled.set()
        self._start_cancelled = True

    def abandon(self) -> None:
        """The work ends at its next checkpoint with no answer. A review is left interrupted."""
        self.cancelled.is_abandoned = True

    def checkpoint(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled("It was cancelled.")

    def shut_down(self) -> None:
        """Blocks until the work has ended. Nothing is answered, and nothing begins again."""
        self._is_shut_down = True
        self.cancelled.set()
        self.wait()
        self._current = self._next = self._answer = None

    def run(self) -> None:
        if self._current:
            with suppress(_Abandoned):
                self._answer = self._current()

    def _start_next(self) -> None:
        self._current, self._next = self._next, None
        self.cancelled.is_abandoned = False
        if not self._start_cancelled:
            self.cancelled.clear()
        self.start()

    def _deliver(self) -> None:
        self.wait()
        answer, self._answer, self._current = self._answer, None, None
        if self._next:
            self._start_next()
        elif answer:
            answer()
        if not self.is_busy:
            self.idle.emit()


def _attempt(
    work: Callable[[], Result],
    on_done: Callable[[Result], None],
    on_failed: Callable[[CrucibleError], None],
) -> Answer:
    try:
        return partial(on_done, work())
    except CrucibleError as error:
        return partial(on_failed, error)
    except Exception as error:
        # Nothing above this thread would tell the reviewer.
        log.exception("A job failed")
        return partial(on_failed, unexpected(error))


def unexpected(error: BaseException) -> CrucibleError:
    return CrucibleError(f"Crucible met an unexpected {type(error).__name__}: {error}")
