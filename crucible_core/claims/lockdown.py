"""Once started, the server's Python opens no socket and starts no program but the approved one."""

import sys
from collections.abc import Sequence
from typing import NoReturn

_STARTS = frozenset(
    {"os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile", "os.system"}
)
# What `subprocess.Popen` goes on to call.
_BENEATH_POPEN = frozenset({"_winapi.CreateProcess", "_posixsubprocess.fork_exec"})


def lock_down(command: Sequence[str]) -> None:
    """It cannot be undone. `command` is empty if none is approved."""
    approved = _as_audited(command) if command else None
    is_starting = False

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        nonlocal is_starting
        if event == "subprocess.Popen":
            is_starting = arguments[:2] == approved
            if not is_starting:
                _refuse()
        elif event in _BENEATH_POPEN:
            if not is_starting:
                _refuse()
            is_starting = False
        elif event in _STARTS or event.startswith("socket."):
            _refuse()

    if sys.platform != "win32":
        import _posixsubprocess

        # Before Python 3.14 it is not audited. For a command, `subprocess` took it just above.
        _posixsubprocess.fork_exec = _refuse
    sys.addaudithook(audit)


def _as_audited(command: Sequence[str]) -> tuple[object, object]:
    import subprocess

    if sys.platform == "win32":
        return None, subprocess.list2cmdline(command)
    return command[0], list(command)


def _refuse(*_: object) -> NoReturn:
    raise PermissionError("This server may open no socket and start no other program.")
