"""Calendar days: today's, and one that somebody typed."""

import re
from datetime import UTC, date, datetime, timedelta

from crucible_core.data.dates import days
from crucible_core.errors import BadInput

_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?", re.IGNORECASE)
_LONGEST = 60


def today() -> date:
    """In UTC, so that an opinion lapses at one moment for everyone."""
    return datetime.now(UTC).date()


def read_day(typed: str, what: str) -> date:
    typed = " ".join(typed.split())[:_LONGEST]
    plain = _ORDINAL.sub("", typed)
    counts = {count for first in (True, False) if (count := days(plain, first)) is not None}
    try:
        readings = sorted(date(1970, 1, 1) + timedelta(days=count) for count in counts)
    except OverflowError:
        readings = []
    if not readings:
        raise BadInput(f"The {what} “{typed}” is not a full date. Write it as YYYY-MM-DD.")
    if len(readings) > 1:
        first, second = readings
        raise BadInput(f"The {what} “{typed}” could be {first} or {second}. Write one of those.")
    return readings[0]
