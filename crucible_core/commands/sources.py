"""A run's input files, kept as the store's blobs."""

from crucible_core.arena.inputs import Inputs, load_inputs
from crucible_core.arena.source import Source
from crucible_core.commands.runs import opening_of
from crucible_core.errors import WorkspaceError
from crucible_core.events.base import InputFile, InputFiles
from crucible_core.store.database import Store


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
    opening = opening_of(store, run)[0]
    model, table = (stored_source(store, file) for file in (files.model, files.table))
    inputs = load_inputs(opening.spec, model, table)
    if opening.inherited.patch and files.patch_table:
        return inputs.with_patch(opening.inherited.patch, stored_source(store, files.patch_table))
    return inputs
