"""Which files an export may replace."""

from contextlib import suppress
from pathlib import Path

from crucible_core.errors import BadInput
from crucible_core.evidence import members


def refuse_to_overwrite(out: Path, suffixes: tuple[str, ...]) -> None:
    """Only a file of the same kind is replaced: a slip must not cost a key, a table or a store."""
    with suppress(OSError), out.open("rb") as file:
        start = file.read(64)
        is_evidence = start[30:].startswith(members.SIGNER.encode())
        is_precious = start.startswith((b"-----BEGIN", b"SQLite format"))
        if start and not is_evidence and (is_precious or out.suffix.lower() not in suffixes):
            raise BadInput(f"{out} is there already and is no earlier export. Choose another name.")
