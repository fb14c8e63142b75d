"""A real X server with no monitor, whose pixels can be read."""

from __future__ import annotations

import struct
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT = 1600, 1000


class Screen(NamedTuple):
    display: str
    memory: Path
    """Xvfb keeps the screen in this file: a header, then blue, green, red and a spare byte."""

    def pixels_of(self, colour: str) -> int:
        red_green_blue = bytes.fromhex(colour.lstrip("#"))
        return self._picture().count(red_green_blue)

    def has_stripe(self, colour: str, length: int) -> bool:
        """Cheap enough to ask while a start is being timed."""
        stripe = (bytes.fromhex(colour.lstrip("#"))[::-1] + b"\xff") * length
        with self.memory.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as frame:
            return frame.find(stripe) >= 0

    def save(self, png: Path) -> None:
        picture, row = self._picture(), 3 * WIDTH
        rows = b"".join(b"\0" + picture[at : at + row] for at in range(0, len(picture), row))
        chunks = (
            b"IHDR" + struct.pack(">II5B", WIDTH, HEIGHT, 8, 2, 0, 0, 0),
            b"IDAT" + zlib.compress(rows),
            b"IEND",
        )
        framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
        png.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))

    def _picture(self) -> bytearray:
        pixels = self.memory.read_bytes()[-4 * WIDTH * HEIGHT :]
        picture = bytearray(3 * WIDTH * HEIGHT)
        for channel in range(3):
            picture[channel::3] = pixels[2 - channel :: 4]
        return picture


@contextmanager
def virtual_screen(folder: Path) -> Iterator[Screen]:
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", str(folder)]
    command += ["-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield Screen(f":{int(server.stdout.readline())}", folder / "Xvfb_screen0")
        finally:
            server.terminate()
