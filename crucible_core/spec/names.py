"""When two spellings name the same column."""

from collections.abc import Iterable
from difflib import get_close_matches


def column_key(name: str) -> str:
    """Letter case never matters, and a space equals the underscore that model files save it as."""
    return "_".join(name.split()).casefold()


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    spellings = {column_key(each): each for each in known}
    matches = get_close_matches(column_key(name), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None
