"""Writing an evidence file."""

import zipfile
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import partial
from hashlib import sha256
from typing import IO, TYPE_CHECKING

from crucible_core.errors import BadInput
from crucible_core.evidence import members
from crucible_core.evidence.archive import Archive, is_packed_too_tightly
from crucible_core.evidence.envelope import Digest, Predicate, Statement, Subject, seal

if TYPE_CHECKING:
    from crucible_core.evidence.identity import Identity

Content = Callable[[], Iterable[bytes]]
"""A member's bytes in pieces, as often as they are asked for."""
_Add = Callable[[str, Iterable[bytes]], Subject]


def pack(
    file: IO[bytes],
    contents: Mapping[str, Content],
    predicate: Predicate,
    identity: "Identity",
    checkpoint: Callable[[], None],
) -> None:
    def fill(add: _Add) -> None:
        subjects = tuple(add(name, content()) for name, content in contents.items())
        add(members.ENVELOPE, [seal(Statement(subject=subjects, predicate=predicate), identity)])

    _within_ratio(file, partial(_write, file, fill, predicate.exported_at, checkpoint))


def repack(
    file: IO[bytes],
    archive: Archive,
    changed: Mapping[str, bytes],
    at: datetime,
    checkpoint: Callable[[], None],
) -> None:
    """The archive's members, with `changed` in their place or after them."""

    def fill(add: _Add) -> None:
        for name in dict.fromkeys([*archive.names, *changed]):
            add(name, [changed[name]] if name in changed else archive.pieces(name))

    _within_ratio(file, partial(_write, file, fill, at, checkpoint))


def _within_ratio(
    file: IO[bytes], write: Callable[[frozenset[str]], list[zipfile.ZipInfo]]
) -> None:
    written = write(frozenset())
    # Verify refuses what looks like a ZIP bomb, and a very plain table can.
    too_tight = frozenset(
        each.filename
        for each in written
        if is_packed_too_tightly(each.file_size, each.compress_size)
    )
    if too_tight:
        file.seek(0)
        file.truncate()
        write(too_tight)


def _write(
    file: IO[bytes],
    fill: Callable[[_Add], None],
    at: datetime,
    checkpoint: Callable[[], None],
    unpacked: frozenset[str],
) -> list[zipfile.ZipInfo]:
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, pieces: Iterable[bytes]) -> Subject:
            member = zipfile.ZipInfo(name, at.timetuple()[:6])
            member.compress_type = zipfile.ZIP_STORED if name in unpacked else zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16
            digest, size, most = sha256(), 0, members.most_bytes(name)
            with archive.open(member, "w", force_zip64=most > zipfile.ZIP64_LIMIT) as stream:
                for piece in pieces:
                    checkpoint()
                    digest.update(piece)
                    size += stream.write(piece)
                    is_event = name in (members.EVENTS, members.HISTORY)
                    if size > most or (is_event and len(piece) > members.MAX_LINE_BYTES):
                        raise BadInput(
                            f"The run's {name} is past the limits of an evidence file. "
                            "Review a sample of the rows, or fewer rounds."
                        )
            return Subject(name=name, digest=Digest(sha256=digest.hexdigest()))

        fill(add)
        return archive.infolist()
