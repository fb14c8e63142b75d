"""A workspace: one folder with the store, and a lock for each run that is being written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from platformdirs import user_data_path

from crucible_core.errors import WorkspaceError
from crucible_core.store.database import BUSY_SECONDS, Store
from crucible_core.store.failures import explained

if TYPE_CHECKING:
    from filelock import BaseFileLock

STORE_NAME = "crucible.db"
Request = Literal["pause", "cancel"]
"""An empty file beside a lock, which the lock's holder looks for."""

_TURN_SECONDS = 10


class Taken(WorkspaceError):
    """The run has a writer already."""


class Workspace:
    """Holds no connection, so any thread may use it."""

    def __init__(self, path: Path | None = None, *, busy_seconds: float = BUSY_SECONDS) -> None:
        self._busy_seconds = busy_seconds
        self.path = (path or user_data_path("crucible", appauthor=False) / "workspace").absolute()

    @property
    def exists(self) -> bool:
        return (self.path / STORE_NAME).exists()

    @property
    def shows_writers(self) -> bool:
        """False where the locks are out of reach, so that `is_running` cannot tell."""
        return os.access(self.path / "locks", os.R_OK | os.W_OK | os.X_OK)

    def store(self, create: bool = False) -> Store:
        return Store(self.path / STORE_NAME, create, busy_seconds=self._busy_seconds)

    @contextmanager
    def writing(self, run: str) -> Iterator[None]:
        """Tell other processes that the run's writer is alive. The system lets go if it dies."""
        with explained(self.path), self._turn():
            if (lock := self._take_lock(run)) is None:
                raise Taken(
                    f"Another process is at work on '{run}' in {self.path}. Wait until it ends."
                )
            self._remove(run, *get_args(Request))
        try:
            yield
        finally:
            with suppress(OSError), self._turn():
                lock.release()
                self._remove(run, "lock", *get_args(Request))
            lock.release()

    def is_running(self, run: str) -> bool:
        if not self._file(run, "lock").exists():
            return False
        try:
            with self._turn():
                return self._has_writer(run)
        except TimeoutError:
            # A suspended process has the turn, which is no sign that the writer has died.
            return True
        except OSError:
            return False

    def request(self, run: str, what: Request) -> bool:
        """False if the run has no writer to ask."""
        with explained(self.path), self._turn():
            if alive := self._has_writer(run):
                self._file(run, what).touch()
        return alive

    def withdraw(self, run: str, what: Request) -> None:
        with explained(self.path):
            self._remove(run, what)

    def is_requested(self, run: str, what: Request) -> bool:
        return self._file(run, what).exists()

    def _turn(self) -> "BaseFileLock":
        """Locks are taken, probed and removed in turn, or a probe could pass for a writer."""
        from filelock import FileLock

        return FileLock(self.path / "locks" / "turn", timeout=_TURN_SECONDS)

    def _take_lock(self, run: str) -> "BaseFileLock | None":
        from filelock import FileLock, Timeout

        lock = FileLock(self._file(run, "lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            return None
        return lock

    def _has_writer(self, run: str) -> bool:
        if lock := self._take_lock(run):
            lock.release()
            self._remove(run, "lock")
        return lock is None

    def _remove(self, run: str, *suffixes: str) -> None:
        for suffix in suffixes:
            self._file(run, suffix).unlink(missing_ok=True)

    def _file(self, run: str, suffix: str) -> Path:
        return self.path / "locks" / f"{Path(run).name}.{suffix}"
