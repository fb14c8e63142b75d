"""Words that somebody types into the record, where they stay for good."""

import unicodedata

from crucible_core.errors import BadInput
from crucible_core.events.sign_off import DIRECTION_CONTROLS


def written(text: str, whose: str, what: str, most: int) -> str:
    """On one line. `whose` opens a sentence, as “An override” does."""
    # Pasted text often brings them along, and nobody could see what to take out.
    text = " ".join(DIRECTION_CONTROLS.sub("", text).split())
    if not any(character.isalnum() for character in text):
        raise BadInput(f"{whose} needs a {what}: it appears in every later report.")
    if len(text) > most or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise BadInput(f"{whose}'s {what} must be plain text of up to {most:,} characters.")
    return text
