"""What is known of the two files and of a draft. Nothing here is slow to import."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from crucible_core.commands.drafting.draft import Draft, MoveDraft, MoveKind, numbered_lines
from crucible_core.data.numbers import number
from crucible_core.spec.names import column_key, tidy
from crucible_core.spec.schema import Spec, Value

Place = tuple[str, ...]
"""A field of `Draft`, or "model"; for one column, ("columns", its key, the part that is wrong)."""


@dataclass(frozen=True)
class LabelValue:
    value: Value
    rows: int


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: str
    summary: str = ""
    """Its range or its categories, in a few words."""
    bars: tuple[float, ...] = ()
    """Its distribution; the tallest is 1."""
    ends: tuple[str, str] = ("", "")
    """What the first and last bars stand for."""
    missing: float = 0
    classes: tuple[LabelValue, ...] = ()
    """If it has few enough values to be the label: the likely positive one first."""
    why_ignore: str = ""
    suggestions: tuple[MoveDraft, ...] = ()
    """The most fitting first. A column of one value has none."""

    @property
    def key(self) -> str:
        return column_key(self.name)

    @property
    def likely_positive(self) -> Value:
        return self.classes[0].value if self.classes else ""

    def suggested(self, kind: MoveKind | None = None) -> MoveDraft:
        fitting = (move for move in self.suggestions if kind in (None, move.kind))
        return next(fitting, MoveDraft(kind or "add"))

    def switched(self, move: MoveDraft, kind: MoveKind) -> MoveDraft:
        return replace(self.suggested(kind), min=move.min, max=move.max, reason=move.reason)

    def values_in(self, text: str) -> tuple[Value, ...]:
        """One a line. A category stays as it is spelled, even if it looks like a number."""
        lines = [tidy(line) for _, line in numbered_lines(text)]
        numbers = [None if self.kind == "text" else number(line) for line in lines]
        return tuple(
            line if read is None else read for line, read in zip(lines, numbers, strict=True)
        )


@dataclass(frozen=True)
class Remark:
    place: Place
    message: str
    is_mistake: bool = True
    """A mistake keeps the review from starting; a doubt does not."""


@dataclass(frozen=True)
class Change:
    column: str
    before: str
    after: str


@dataclass(frozen=True)
class MovedRow:
    row: int
    changes: tuple[Change, ...]
    before: float | None
    after: float | None
    """The scores, unless the model is code."""
    still_flagged: bool | None


@dataclass(frozen=True)
class Findings:
    spec: Spec | None = None
    """None if the draft has a mistake."""
    remarks: tuple[Remark, ...] = ()
    about_model: str = ""
    profiles: tuple[ColumnProfile, ...] = ()
    """As the model reads the table: it may take a column of numbers as categories."""
    importance: Mapping[str, float] | None = None
    """By key, for each column that the model reads; they sum to 1. None if it was not loaded."""
    preview: tuple[MovedRow, ...] = ()

    @property
    def mistakes(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.is_mistake]

    def at(self, *place: str) -> list[Remark]:
        return [remark for remark in self.remarks if remark.place[: len(place)] == place]

    def importance_beside_greatest(self, key: str) -> float:
        shares = self.importance or {}
        return shares.get(key, 0) / (max(shares.values(), default=0) or 1)


def listed(draft: Draft, findings: Findings) -> list[ColumnProfile]:
    """All but the label, the most important first. Before them stand any that the draft names and
    the table lacks, so that they can be removed."""
    known = {each.key for each in findings.profiles}
    absent = {column_key(name): name for name in draft.named_columns}
    importance = findings.importance or {}
    present = (each for each in findings.profiles if each.key != column_key(draft.label))
    return [
        *(ColumnProfile(name, "absent") for key, name in absent.items() if key not in known),
        *sorted(present, key=lambda each: -importance.get(each.key, -1)),
    ]
