"""One result in words, apart from how it is drawn. No string in it is markup."""

from dataclasses import dataclass

from crucible_core.events.values import Figure
from crucible_core.spec.schema import Spec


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


def note_on_groups(spec: Spec) -> str:
    """To follow a note on figures that `share_of` counted."""
    if spec.group is None:
        return ""
    return (
        " Here a group counts once, by the share of its rows that hold. The run’s recall needs all "
        "of them to hold, and so is lower."
    )


def plain(words: Words) -> str:
    return "".join(words)
