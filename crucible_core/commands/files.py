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
    partial = path.parent / f".{path.name[:50]}.{secrets.token_hex(4)}{_PARTIAL}"
    try:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        _remove_abandoned(path.parent)
        try:
            with partial.open("x+b") as file:
                with suppress(OSError):
                    _hold(file)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if sys.platform == "win32":
                    file.close()
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}. Choose another place."
        ) from None


def _remove_abandoned(folder: Path) -> None:
    """What writers that were killed have left."""
    for partial in folder.glob(f".*{_PARTIAL}"):
        with suppress(OSError):
            with partial.open("r+b") as file:
                _hold(file)
            partial.unlink()


def _hold(file: BufferedRandom) -> None:
    """Raises OSError if its writer is alive. Windows needs no lock: it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
