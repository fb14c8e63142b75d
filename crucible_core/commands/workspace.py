"""A workspace: one folder with the store, and a lock for each run that is being written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from crucible_core.errors import WorkspaceError
from crucible_core.store.database import Store

STORE_NAME = "crucible.db"
_PROBE_SECONDS = 2
"""Longer than `is_running` ever holds a lock."""


class Workspace:
    """Holds no connection, so any thread may use it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or user_data_path("crucible", appauthor=False) / "workspace").absolute()

    @property
    def exists(self) -> bool:
        return (self.path / STORE_NAME).exists()

    def store(self, create: bool = False) -> Store:
        return Store(self.path / STORE_NAME, create)

    @contextmanager
    def writing(self, run: str) -> Iterator[None]:
        """Tell other processes that the run's writer is alive. The system lets go if it dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_path(run))
        try:
            lock.acquire(timeout=_PROBE_SECONDS)
        except Timeout:
            raise WorkspaceError(
                f"Another process is at work on '{run}' in {self.path}. Wait until it ends."
            ) from None
        except OSError as error:
            raise WorkspaceError(
                f"{self.path} cannot be written ({error.strerror}). Choose another workspace."
            ) from None
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                self._lock_path(run).unlink()

    def is_running(self, run: str) -> bool:
        from filelock import FileLock, Timeout

        if not self._lock_path(run).exists():
            return False
        try:
            with FileLock(self._lock_path(run), blocking=False):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def _lock_path(self, run: str) -> Path:
        return self.path / "locks" / f"{Path(run).name}.lock"
