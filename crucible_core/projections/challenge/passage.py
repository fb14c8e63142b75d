"""One result in words, apart from how it is drawn. No string in it is markup."""

from dataclasses import dataclass

from crucible_core.events.values import Figure


class Name(str):
    """A column, a value or a line of a spec: the user's own text, set as code."""

    __slots__ = ()


Words = str | tuple[str, ...]
"""A tuple's parts run together, and some of them are names."""


@dataclass(frozen=True)
class Passage:
    title: str
    paragraphs: tuple[Words, ...]
    """What was found, the most important first."""
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[Words | Figure, ...], ...] = ()
    note: str = ""
    """How it was measured."""
    warnings: tuple[Words, ...] = ()
    """What a reader of the outcome must know. The report repeats these in its conclusion."""


def plain(words: Words) -> str:
    return "".join(words)
