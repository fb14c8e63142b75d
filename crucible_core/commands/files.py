"""Reading and writing the user's own files."""

import errno
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom
from pathlib import Path

from crucible_core.arena.source import Source
from crucible_core.errors import BadInput

MAX_FILE_BYTES = 4 * 2**30
_PARTIAL = ".crucible-partial"


def read_source(path: Path) -> Source:
    """A folder is read as an MLflow model."""
    try:
        if path.is_dir():
            # Verifying a file must not wait for the model loaders.
            from crucible_core.targets.loading import MAX_BYTES
            from crucible_core.targets.sandbox import mlflow_folder

            return Source(storable(path.resolve().name), mlflow_folder.pack(path, MAX_BYTES))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over {MAX_FILE_BYTES >> 30} GB. Bring a sample of it.")
        return Source(storable(path.name), path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def storable(name: str) -> str:
    # A name that is not valid Unicode could not be stored.
    return name.encode(errors="replace").decode()


@contextmanager
def replacing(path: Path) -> Iterator[BufferedRandom]:
    """The file appears whole or not at all, and one that is there is lost only to a whole one."""
    try:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        _remove_abandoned(path.parent)
        partial, file = _new_partial(path)
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                _close_on_windows(file)
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}. Choose another place."
        ) from None


def _new_partial(path: Path) -> tuple[Path, BufferedRandom]:
    while True:
        partial = path.parent / f".{path.name[:50]}.{secrets.token_hex(4)}{_PARTIAL}"
        file = partial.open("x+b")
        with suppress(OSError):
            _hold(file, wait=True)
        # Until it was held, another writer in this folder could take it for abandoned.
        if partial.exists():
            return partial, file
        file.close()


def _remove_abandoned(folder: Path) -> None:
    """What writers that were killed have left."""
    for partial in folder.glob(f".*{_PARTIAL}"):
        with suppress(OSError), partial.open("r+b") as file:
            _hold(file, wait=False)
            _close_on_windows(file)
            partial.unlink()


def _hold(file: BufferedRandom, *, wait: bool) -> None:
    """Raises OSError if it is not to be had. Windows needs no lock: it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _close_on_windows(file: BufferedRandom) -> None:
    """Elsewhere it stays open, and so held, until it has been moved or removed."""
    if sys.platform == "win32":
        file.close()
