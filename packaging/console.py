"""How set-up speaks: on stderr, which leaves stdout to the program that it starts."""

from __future__ import annotations

import subprocess
import sys

_STDERR = 2


class SetupFailed(Exception):
    """Its message says what is missing and what to do."""


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def succeeds(*command: str) -> bool:
    """Run one step of set-up, with its progress in view."""
    try:
        return subprocess.call(command, stdout=_STDERR) == 0
    except OSError as error:
        say(f"Could not start {command[0]}: {error.strerror}")
        return False
