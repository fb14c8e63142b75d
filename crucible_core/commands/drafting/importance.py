"""How much a model leans on each column, by shuffling it. That works on any format."""

from collections.abc import Callable

import numpy as np

from crucible_core.data.table import Table
from crucible_core.randomness import stream
from crucible_core.spec.names import column_key
from crucible_core.targets.model import Model

ROWS_SCORED = 5000
ROWS_SHUFFLED = 600


def importance_of(model: Model, table: Table, checkpoint: Callable[[], None]) -> dict[str, float]:
    """Each input's share of the mean change in score, by key."""
    chance = stream(0, "importance")
    columns = [table.column(name, "the model") for name in model.columns]
    texts = {code: text for column in columns for code, text in column.texts.items()}
    drawn = chance.permutation(len(table))[:ROWS_SCORED]
    rows = np.column_stack([column.cells[drawn] for column in columns])
    scores = model.score(rows, texts)
    # Where bad cases are rare, a plain sample would hold none of the rows that matter.
    half = min(ROWS_SHUFFLED // 2, len(rows))
    kept = np.union1d(np.argsort(-scores)[:half], np.arange(half))
    rows, scores = rows[kept], scores[kept]
    changes = {}
    for position, column in enumerate(columns):
        checkpoint()
        shuffled = rows.copy()
        shuffled[:, position] = chance.permutation(rows[:, position])
        change = np.nan_to_num(np.abs(model.score(shuffled, texts) - scores))
        changes[column_key(column.name)] = float(change.mean())
    total = sum(changes.values()) or 1
    return {key: change / total for key, change in changes.items()}
