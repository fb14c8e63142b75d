"""A script that tries a file and a port which Crucible opened for it, and says what was refused."""

import socket
import sys
from collections.abc import Callable
from pathlib import Path

REFUSED = "refused"


def main(path: str, port: str) -> None:
    attempts: tuple[Callable[[], object], ...] = (
        Path(path).read_bytes,
        lambda: Path(path).write_bytes(b""),
        lambda: socket.socket().connect(("127.0.0.1", int(port))),
    )
    for attempt in attempts:
        try:
            attempt()
        except OSError:
            print(REFUSED)


if __name__ == "__main__":
    main(*sys.argv[1:])
