"""The synthetic demo's files."""

from pathlib import Path

from crucible_core.commands.workspace import Workspace
from crucible_core.errors import BadInput
from demo_target import CaseFiles as DemoFiles
from demo_target import write_case

__all__ = ["DemoFiles", "write_demo"]


def write_demo(workspace: Workspace, out: Path | None = None) -> DemoFiles:
    folder = out or workspace.path / "demo"
    try:
        return write_case(folder)
    except OSError as error:
        raise BadInput(
            f"{folder} cannot be written: {error.strerror}. Choose another folder."
        ) from None
