"""How claims and their verdicts are written on screen."""

from crucible_core.claims.assessment import Status
from crucible_desktop.theme import Tone

TONES: dict[Status, Tone] = {"MATCH": "pass", "DRIFT": "fail", "UNVERIFIABLE": "warning"}
MOST_CHARACTERS = 600


def brief(text: str) -> str:
    """One claim may be megabytes long, which a label would take seconds to lay out."""
    rest = len(text) - MOST_CHARACTERS
    shown = " ".join(text[:MOST_CHARACTERS].split())
    return f"{shown}… [{rest:,} more in the file]" if rest > 0 else shown


def margin(share: float | None) -> str:
    """In significant digits, so that the narrowest miss still shows its sign."""
    return "none" if share is None else f"{share:+.3g}".replace("-", "−", 1 if share < 0 else 0)
