"""Another table, seen through a case's columns."""

from dataclasses import replace

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.folds import Deal, deal
from crucible_core.data.labels import read_labels
from crucible_core.data.moves import MoveSpace
from crucible_core.data.table import Table
from crucible_core.spec.names import column_key


def bind_alike(case: Case, table: Table) -> Case:
    """More rows of the same kind. Moves reach as far as the two tables' ranges together."""
    rows, positive = case.layout.rows_of(table), read_labels(table, case.spec.label)
    if case.spec.group:
        table.column(case.spec.group, "the spec's group")
    dealt = deal_alike(case, table)
    assert dealt is not None
    moves = MoveSpace(case.spec, case.layout, np.concatenate([case.rows, rows]))
    return replace(case, rows=rows, positive=positive, deal=dealt, moves=moves)


def deal_alike(case: Case, table: Table) -> Deal | None:
    """The keys of a table's rows by the case's features; None if it lacks one."""
    keys = [case.layout.keys[position] for position in case.layout.features]
    if not all(key in table for key in keys):
        return None
    spec = case.spec
    if spec.group and spec.group in table:
        keys.append(column_key(spec.group))
    else:
        spec = spec.model_copy(update={"group": None})
    return deal(spec, Table(table.name, tuple(table.column(key, "the folds") for key in keys)))
