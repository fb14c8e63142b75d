"""The patches worth trying against a set of captured tactics."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.table import Indices
from crucible_core.events.values import OracleName, Recipe, Step, Tactic
from crucible_core.llm.answers import MOST_PROPOSALS, ProposedPatch
from crucible_core.oracles.metamorphic import MOST_RELATIONS
from crucible_core.red.advice import study
from crucible_core.red.search import Opponent
from crucible_core.red.tactics import tactic_of

MOST_TACTICS = 24

_FOREST_COUNTS_MORE: dict[OracleName, int] = {
    "differential": 1,
    "held_out": 4,
    "metamorphic": 1,
    "fuzz": 1,
}


def capture(case: Case, prey: Indices, opponent: Opponent, known: Sequence[Tactic]) -> list[Tactic]:
    """The `known` tactics, then those that slip most often in a new attack on the attack fold."""
    _, search = study(case, prey, opponent)
    found = Counter(
        tactic_of(case.moves, search.reach, search.best, int(row))
        for row in np.flatnonzero(search.slipped)
    )
    tactics = [*known[: MOST_TACTICS // 2], *(tactic for tactic, _ in found.most_common())]
    return list(dict.fromkeys(tactics))[:MOST_TACTICS]


def recipes(tactics: Sequence[Tactic], proposed: Sequence[ProposedPatch] = ()) -> list[Recipe]:
    """The plainest first, so that it wins a tie."""
    taught = tuple(tactics)
    undoings = dict.fromkeys(filter(None, map(_undoing, tactics)))
    relations = tuple(undoings)[:MOST_RELATIONS]
    listed = [
        Recipe(fixed_only=True),
        Recipe(retrained_on=taught),
        Recipe(relations=relations),
        Recipe(shares=_led_by("differential")),
        Recipe(fixed_only=True, relations=relations, shares=_FOREST_COUNTS_MORE),
        Recipe(fixed_only=True, shares=_led_by("differential")),
        Recipe(fixed_only=True, shares=_led_by("held_out")),
        Recipe(retrained_on=taught, relations=relations, shares=_FOREST_COUNTS_MORE),
        Recipe(retrained_on=taught, shares=_led_by("differential")),
    ]
    listed += [
        Recipe(
            fixed_only=each.fixed_columns_only == "yes",
            retrained_on=taught if each.retrain == "yes" else (),
            relations=relations if each.new_relations == "yes" else (),
            shares=_led_by(each.leading_oracle) if each.leading_oracle != "none" else {},
        )
        for each in proposed[:MOST_PROPOSALS]
    ]
    return [each for at, each in enumerate(listed) if each != Recipe() and each not in listed[:at]]


def _led_by(leader: OracleName) -> dict[OracleName, int]:
    return {leader: 1, "held_out" if leader == "differential" else "differential": 20}


def _undoing(tactic: Tactic) -> Tactic | None:
    """A category that was set cannot be set back, since nobody knows what it was."""
    steps = tuple(
        Step(
            column=step.column, kind=step.kind, amount=-amount if step.kind == "add" else 1 / amount
        )
        for step in tactic.steps
        if step.kind != "set" and abs(amount := float(step.amount)) > 1e-9
    )
    return Tactic(steps=steps) if steps else None
