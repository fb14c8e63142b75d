"""Input files: from disk, and back from the store's blobs."""

from pathlib import Path

from crucible_core.arena.inputs import Inputs, Source, load_inputs
from crucible_core.commands.runs import opening_of
from crucible_core.errors import BadInput, WorkspaceError
from crucible_core.events.base import InputFile, InputFiles
from crucible_core.store.database import Store

MAX_FILE_BYTES = 4 * 2**30


def read_source(path: Path) -> Source:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over {MAX_FILE_BYTES >> 30} GB. Bring a sample of it.")
        # A name that is not valid Unicode could not be stored.
        return Source(path.name.encode(errors="replace").decode(), path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def keep_source(store: Store, source: Source) -> InputFile:
    return InputFile(name=source.name, sha256=store.put_blob(source.content))


def stored_source(store: Store, file: InputFile) -> Source:
    source = Source(file.name, store.blob(file.sha256) or b"")
    if source.sha256 != file.sha256:
        raise WorkspaceError(
            f"{store.path} has lost its copy of {file.name}. Restore the file from a backup."
        )
    return source


def files_of(store: Store, run: str) -> InputFiles:
    provenance = opening_of(store, run)[1].observed.provenance
    if provenance is None:
        raise WorkspaceError(f"{store.path} does not say what {run} was made from. Run it again.")
    return provenance.files


def stored_inputs(store: Store, run: str) -> Inputs:
    files = files_of(store, run)
    spec = opening_of(store, run)[0].spec
    return load_inputs(spec, stored_source(store, files.model), stored_source(store, files.table))
