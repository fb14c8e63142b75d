"""Taking a key out of what a server said, in whatever form it was echoed."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

REMOVED = "[key removed]"
_TELLING = 12
"""This many characters of a key in a row are no coincidence."""
_CHARACTER = re.compile(r"\\{1,8}u([0-9a-fA-F]{4})|%([0-9a-fA-F]{2})|(?:\\{1,8}(?=/))?(.)", re.S)
_MASKED = re.compile(r"(?<![\w-])([\w-]*+)(?:[*•]++|\.{3,}+|…)([\w-]*+)", re.A)


def without_key(text: str, key: str) -> str:
    characters = list(_CHARACTER.finditer(text))
    unescaped = "".join(each[3] or chr(int(each[1] or each[2], 16)) for each in characters)
    # The key's own characters may look like an escape, so the text is also searched as it stands.
    spans = list(_echoes(text, key))
    offsets = [0, *accumulate(len(each[0]) for each in characters)]
    spans += [(offsets[start], offsets[end]) for start, end in _echoes(unescaped, key)]
    secret = {place for start, end in spans for place in range(start, end)}
    return "".join(
        REMOVED if hidden else "".join(text[place] for place in places)
        for hidden, places in groupby(range(len(text)), secret.__contains__)
    )


def _echoes(text: str, key: str) -> Iterator[tuple[int, int]]:
    size = min(_TELLING, len(key))
    pieces = {key[start : start + size] for start in range(len(key) - size + 1)}
    for start in range(len(text) - size + 1):
        if text[start : start + size] in pieces:
            yield start, start + size
    for masked in _MASKED.finditer(text):
        head, tail = masked.groups()
        if (len(head) > 2 and key.startswith(head)) or (len(tail) > 2 and key.endswith(tail)):
            yield masked.span()
