"""The members of an evidence file, and how large each may be."""

ENVELOPE = "envelope.json"
SIGNER = "signer.pem"
EVENTS = "events.jsonl"
HISTORY = "history.jsonl"
REPORT_MARKDOWN = "report.md"
REPORT_PDF = "report.pdf"
MODEL = "input.model"
TABLE = "input.table"
ORIGINALS = "originals.json"

ALWAYS = frozenset({SIGNER, EVENTS, HISTORY, REPORT_MARKDOWN, REPORT_PDF})
WITH_INPUTS = frozenset({MODEL, TABLE, ORIGINALS})

MEGABYTE = 2**20
_LARGE = {EVENTS: 4096, TABLE: 4096, MODEL: 1024, HISTORY: 32, REPORT_MARKDOWN: 32, REPORT_PDF: 64}
MAX_LINE_BYTES = 16 * MEGABYTE
"""Of one event."""


def most_bytes(name: str) -> int:
    return _LARGE.get(name, 1) * MEGABYTE
