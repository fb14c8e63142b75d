"""usage: observer.py RECORD SCRIPT [ARGUMENTS]

Runs a script, and records what its Python reads, writes, starts and looks up. If RECORD is named
ATTEMPTS, it records instead how Python then answers each thing that the server must refuse.
"""

import json
import os
import runpy
import sys

record, sys.argv = sys.argv[1], sys.argv[2:]
seen = {kind: [] for kind in ("read", "written", "started", "sockets", "variables")}


def audit(event, arguments):
    if event == "open" and not isinstance(arguments[0], int):
        is_write = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        seen["written" if is_write else "read"].append(os.fsdecode(arguments[0]))
    elif event in ("os.mkdir", "sqlite3.connect"):
        seen["written"].append(os.fsdecode(arguments[0]))
    elif event == "subprocess.Popen":
        seen["started"].append(list(map(str, arguments[1])))
    elif event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.bind"):
        seen["sockets"].append(f"{event} {arguments[1:]}")


class Watched(type(os.environ)):
    def __getitem__(self, name):
        seen["variables"].append(name)
        return super().__getitem__(name)


def attempts():
    import multiprocessing.util
    import socket
    import subprocess

    other = [sys.executable, "-S", "-c", ""]
    approved = json.loads(sys.argv[-1].partition("=")[2] or "null") or other
    return {
        "socket": socket.socket,
        "socket pair": socket.socketpair,
        "subprocess": lambda: subprocess.run(other),
        "more arguments": lambda: subprocess.run([*approved, "more"], input=b""),
        "another executable": lambda: subprocess.run(approved, executable="/bin/true"),
        "shell": lambda: subprocess.run(approved, shell=True, input=b""),
        "system": lambda: os.system("true"),
        "fork": lambda: os.fork() or os._exit(0),
        "posix_spawn": lambda: os.posix_spawn(other[0], other, {}),
        "multiprocessing": lambda: multiprocessing.util.spawnv_passfds(
            os.fsencode(other[0]), other, []
        ),
        "exec": lambda: os.execv(other[0], other),
    }


def outcome(attempt):
    try:
        attempt()
    except PermissionError:
        return "refused"
    return "allowed"


with open(record, "w") as out:  # noqa: PTH123
    os.environ.__class__ = Watched
    sys.addaudithook(audit)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        if record.endswith("ATTEMPTS"):
            seen = {name: outcome(attempt) for name, attempt in attempts().items()}
        json.dump(seen, out)
