"""The members of an evidence file, and how large each may be."""

from collections.abc import Collection

from crucible_core.events.base import InputFile, InputFiles

ENVELOPE = "envelope.json"
SIGNER = "signer.pem"
EVENTS = "events.jsonl"
HISTORY = "history.jsonl"
REPORT_MARKDOWN = "report.md"
REPORT_PDF = "report.pdf"
THESIS = "thesis.json"
MEASUREMENTS = "measurements.json"
MODEL = "input.model"
TABLE = "input.table"
PATCH_TABLE = "input.patch-table"
REPLIES = "replies.jsonl"
ORIGINALS = "originals.json"

ALWAYS = frozenset({SIGNER, EVENTS, HISTORY, REPORT_MARKDOWN, REPORT_PDF, THESIS, MEASUREMENTS})
WITH_INPUTS = frozenset({MODEL, TABLE, ORIGINALS})

MAX_COUNTERSIGNERS = 3

MEGABYTE = 2**20
_LARGE = {
    EVENTS: 4096,
    TABLE: 4096,
    PATCH_TABLE: 4096,
    MODEL: 1024,
    REPLIES: 1024,
    HISTORY: 32,
    REPORT_MARKDOWN: 32,
    REPORT_PDF: 64,
}
MAX_LINE_BYTES = 16 * MEGABYTE
"""Of one event."""


def inputs_of(files: InputFiles) -> dict[str, InputFile]:
    """The members that a replay needs. A patch has mostly learned from the run's own table."""
    inputs = {MODEL: files.model, TABLE: files.table}
    if files.patch_table and files.patch_table.sha256 != files.table.sha256:
        inputs[PATCH_TABLE] = files.patch_table
    return inputs


def envelope_of(number: int) -> str:
    """The first signer's number is 0, and the countersigners' follow."""
    return f"countersignature-{number}.json" if number else ENVELOPE


def certificate_of(number: int) -> str:
    return f"countersigner-{number}.pem" if number else SIGNER


def countersignatures_in(names: Collection[str]) -> int:
    """They are numbered with no gap."""
    gaps = (count for count in range(MAX_COUNTERSIGNERS) if envelope_of(count + 1) not in names)
    return next(gaps, MAX_COUNTERSIGNERS)


def most_bytes(name: str) -> int:
    return _LARGE.get(name, 1) * MEGABYTE
