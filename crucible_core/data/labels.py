"""Which rows are positive."""

from crucible_core.data.table import Flags, Table
from crucible_core.errors import BadInput
from crucible_core.spec.schema import Label


def read_labels(table: Table, label: Label) -> Flags:
    column = table.column(label.column, "the spec's label")
    positive: Flags = column.cells == column.cell(label.positive)
    if not positive.any():
        raise BadInput(f"{table.name}, column '{column.name}': '{label.positive}' never occurs.")
    return positive
