"""Cutting a table's rows by one column, at values that read well and are no row's own secret."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from math import floor

import numpy as np

from crucible_core.data.table import Column, Flags, Floats, Indices
from crucible_core.events.segments import Cut
from crucible_core.spec.names import column_key
from crucible_core.spec.schema import Value

FEWEST_TO_NAME = 20
"""A category with fewer rows in the table could point to a person, so no event names it."""
FEW_VALUES = 12
_DIGITS = 3
_EPOCH = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, eq=False)
class Knife:
    """A cut, and the cell that its value stands for."""

    cut: Cut
    column: Column
    cell: float

    def takes(self, indices: Indices) -> Flags:
        cells = self.column.cells[indices]
        match self.cut.test:
            case "at_least":
                return cells >= self.cell
            case "under":
                return cells < self.cell
            case "is":
                return cells == self.cell
            case "missing":
                return np.isnan(cells)


def within(knives: Iterable[Knife], indices: Indices) -> Flags:
    return np.all([knife.takes(indices) for knife in knives], axis=0)


def has_few_values(column: Column) -> bool:
    """Whether its values are taken one by one, and not in ranges."""
    if column.texts or column.written_as == "date":
        return bool(column.texts)
    return len(np.unique(column.cells[~np.isnan(column.cells)])) <= FEW_VALUES


def equal_to(column: Column, cell: float) -> Knife:
    return _knife(column, "is", cell)


def at_least(column: Column, cell: float) -> Knife:
    return _knife(column, "at_least", cell)


def under(column: Column, cell: float) -> Knife:
    return _knife(column, "under", cell)


def missing(column: Column) -> Knife:
    return Knife(Cut(column=column_key(column.name), test="missing"), column, np.nan)


def common_values(column: Column, most: int) -> list[float]:
    """The commonest first."""
    values, counts = np.unique(column.cells[~np.isnan(column.cells)], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return values[order][counts[order] >= FEWEST_TO_NAME].tolist()


def edges(column: Column, cells: Floats, shares: Iterable[float]) -> list[float]:
    """Round values that about these shares of the cells lie under, with cells on both sides."""
    known = np.sort(cells[np.isfinite(cells)])
    if not len(known):
        return []
    wanted = known[[int(share * len(known)) for share in shares]]
    # Where one value fills a whole share, the edge is the next value up.
    above = known[np.minimum(np.searchsorted(known, known[0], side="right"), len(known) - 1)]
    rounded = {rounded_off(column, cell, known) for cell in np.maximum(wanted, above).tolist()}
    return sorted(edge for edge in rounded if known[0] < edge <= known[-1])


def rounded_off(column: Column, cell: float, known: Floats) -> float:
    """To a day, or to three digits of the spread of the middle of the sorted `known` cells."""
    if column.written_as == "date":
        return float(floor(cell))
    spread = known[-1 - len(known) // 10] - known[len(known) // 10] or abs(cell)
    places = _DIGITS - 1 - int(f"{min(spread, 1e300):e}".partition("e")[2])
    return round(cell, places) + 0.0


def shown(column: Column, cell: float) -> Value:
    if column.written_as == "date":
        return date.fromordinal(_EPOCH + floor(cell)).isoformat()
    if column.written_as == "boolean":
        return "yes" if cell else "no"
    return column.value(cell)


def _knife(column: Column, test: str, cell: float) -> Knife:
    cut = {"column": column_key(column.name), "test": test, "value": shown(column, cell)}
    return Knife(Cut.model_validate(cut), column, cell)
