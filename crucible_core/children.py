"""Starting one of Crucible's modules as a process: with Python, or in the bundle, without."""

import subprocess
import sys
from pathlib import Path
from types import ModuleType

RUNNER = "crucible-child"
"""The bundle's program that stands in for `python -m`."""

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""As `creationflags`. Without it, Windows opens a terminal for each child of the window."""


def bundle_folder() -> Path | None:
    """Where the bundle keeps its libraries. None in an installation with a Python of its own."""
    folder = getattr(sys, "_MEIPASS", None)
    return Path(folder) if folder else None


def runner() -> Path:
    return Path(sys.executable).with_stem(RUNNER)


def module_command(module: str, *arguments: str) -> tuple[str, ...]:
    if bundle_folder():
        return (str(runner()), module, *arguments)
    # -P, or a file in the working folder could pass for a library.
    return (sys.executable, "-P", "-m", module, *arguments)


def script_command(module: ModuleType, *arguments: str) -> tuple[str, ...]:
    """For a module that needs only the standard library, and must start in any environment."""
    if bundle_folder():
        return module_command(module.__name__, *arguments)
    return (sys.executable, "-I", "-S", str(module.__file__), *arguments)
