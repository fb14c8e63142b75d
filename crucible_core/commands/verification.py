"""Verifying the workspace, or anyone's evidence file."""

from collections.abc import Sequence
from pathlib import Path

from crucible_core.commands.files import read_source
from crucible_core.commands.identity import trusted_fingerprints
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import BadInput
from crucible_core.events.base import Event
from crucible_core.evidence import members
from crucible_core.evidence.archive import Archive, Damaged
from crucible_core.evidence.certificates import fingerprint_of, load_certificate
from crucible_core.verify.evidence import Verification, verify_evidence
from crucible_core.verify.findings import CheckName, Drift, Finding
from crucible_core.verify.integrity import check_integrity, stored_events
from crucible_core.verify.progress import Progress
from crucible_core.verify.reading import strictly
from crucible_core.verify.workspace import verify_store


def verify_workspace(workspace: Workspace, progress: Progress) -> dict[CheckName, Finding]:
    with workspace.store() as store:
        return verify_store(store, progress)


def verify_file(
    workspace: Workspace,
    path: Path,
    progress: Progress,
    *,
    model: Path | None = None,
    data: Path | None = None,
    trust: Sequence[Path] = (),
) -> Verification:
    """The workspace gives only its trust list, and need not exist."""
    trusted = set(trusted_fingerprints(workspace))
    for source in map(read_source, trust):
        trusted.add(fingerprint_of(load_certificate(source.content, source.name)))
    with Archive(path) as archive:
        given = (read_source(each) if each else None for each in (model, data))
        return verify_evidence(archive, progress, trusted, *given)


def evidence_events(path: Path, sha256: str) -> tuple[list[Event], list[Event]]:
    """The run's events and its target's history, if the file is still the one that was verified."""
    with Archive(path) as archive:
        try:
            if check_integrity(archive, Progress()).envelope_sha256 == sha256:
                run, history = (
                    list(strictly(stored_events(archive, name)))
                    for name in (members.EVENTS, members.HISTORY)
                )
                return run, history
        except (Drift, Damaged):
            pass
    raise BadInput(f"{path.name} has changed since it was verified. Verify it again.")
