"""What a run says about its rows before it starts."""

from collections.abc import Iterator

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.folds import FOLDS
from crucible_core.events.run import FoldsDealt, FoldSize
from crucible_core.policy.conditions import positives_needed
from crucible_core.policy.course import FULL_TEST_UNITS
from crucible_core.targets.target import Target

_ID_LIKE_ROWS = 100


def survey(case: Case, target: Target, flagged_units: int) -> FoldsDealt:
    folds = {name: case.fold(name) for name in FOLDS}
    rules = case.moves.rules
    broken = (~rules.held(case.rows)).sum(axis=0)
    return FoldsDealt(
        folds={
            name: FoldSize(positives=len(case.positives(rows)), negatives=len(case.negatives(rows)))
            for name, rows in folds.items()
        },
        flagged_positives=flagged_units,
        unbound_rows={
            constraint.text: int(count)
            for constraint, count in zip(rules.constraints, broken, strict=True)
            if count
        },
        warnings=(*_on_size(case, flagged_units), *_on_spec(case, target)),
    )


def _on_size(case: Case, flagged_units: int) -> Iterator[str]:
    needed = positives_needed(case.spec.policy)
    if needed and flagged_units < needed:
        yield (
            f"The gate has {flagged_units} flagged positives, too few to certify: "
            f"that takes {needed} even if none slips."
        )
    if flagged_units > FULL_TEST_UNITS:
        yield (
            f"The self-tests attack a sample, fixed by row hash, of {FULL_TEST_UNITS:,} of the "
            f"gate's {flagged_units:,} flagged positives."
        )


def _on_spec(case: Case, target: Target) -> Iterator[str]:
    layout, rules = case.layout, case.moves.rules
    read = rules.sources(
        frozenset(key for key in layout.keys if target.reads(layout.positions[key]))
    )
    for column in case.moves.columns:
        if layout.keys[column.position] not in read:
            yield f"The model does not read '{column.name}', so moving it cannot change a score."
    for key in rules.derived:
        stored = case.rows[:, layout.positions[key]]
        agrees = np.isclose(rules.derive(key, case.rows), stored, 1e-3, 1e-2, equal_nan=True)
        if not agrees.all():
            yield (
                f"In {(~agrees).sum():,} rows '{key}' is not what its formula gives. "
                "Check the formula: attempts are scored with its result."
            )
    for position in layout.features:
        if not target.reads(position) and _looks_like_id(case, position):
            yield (
                f"'{layout.keys[position]}' looks like an id. Add it to ignore, "
                "or copies of one row count as separate evidence."
            )


def _looks_like_id(case: Case, position: int) -> bool:
    cells = case.rows[case.distinct, position]
    is_whole = bool((cells == np.rint(cells)).all())
    return len(cells) >= _ID_LIKE_ROWS and is_whole and len(np.unique(cells)) == len(cells)
