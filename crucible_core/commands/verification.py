"""Verifying the workspace."""

from crucible_core.commands.workspace import Workspace
from crucible_core.verify.findings import CheckName, Finding
from crucible_core.verify.progress import Progress
from crucible_core.verify.workspace import verify_store


def verify_workspace(workspace: Workspace, progress: Progress) -> dict[CheckName, Finding]:
    with workspace.store() as store:
        return verify_store(store, progress)
