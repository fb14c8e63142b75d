"""The values that a challenge's results on parts of the table are made of."""

from typing import Annotated, Literal

from pydantic import Field

from crucible_core.events.values import Count, Figures, Record
from crucible_core.spec.schema import Value

Defence = Literal["target_alone", "recall"]
"""Named for the figure that measures it."""


class Cut(Record):
    """The rows whose cell in one column passes a test. `missing` and `is_not` take an empty one."""

    column: str
    test: Literal["at_least", "under", "is", "is_not", "missing"]
    value: Value | None = None
    """A date is written as 2024-01-31, and a time as 2024-01-31 14:00."""


Cuts = Annotated[tuple[Cut, ...], Field(max_length=2)]
"""The rows that pass them all."""


class Segment(Record):
    cuts: Cuts
    """With none, it is the column's rarer categories together."""
    figures: Figures


class Breakdown(Record):
    column: str
    segments: Annotated[tuple[Segment, ...], Field(max_length=16)]


class Period(Record):
    first: Value
    last: Value
    undated: Count
    """Rows with no time."""
    parts: tuple[Segment, Segment] | None
    """The older rows and the newest fifth, unless all have about the same time."""


class Estimate(Record):
    value: float
    low: float
    high: float


class Precision(Record):
    """Of the rows that a defence stops, the share that is positive. None was not measured."""

    base_rate: float
    defence: Defence
    untouched: Estimate | None
    attacked: Estimate | None
