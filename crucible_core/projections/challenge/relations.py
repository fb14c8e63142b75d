"""Relations that the spec lacks, in words, with the lines to add."""

import json
from collections.abc import Iterator

from crucible_core.events.challenge import Relation, RelationsFound
from crucible_core.projections.challenge.passage import Name, Passage, Words
from crucible_core.spec.schema import Spec

_TITLE = "Relations that the spec lacks"


def on_relations(result: RelationsFound, spec: Spec) -> Passage:
    if not result.witnesses:
        return Passage(_TITLE, ("No attempt on the attack fold passed the target.",))
    note = (
        f"The witnesses are {result.witnesses:,} attempts on the attack fold that passed the "
        "target, with needless moves taken back. Sums, products, ratios, orders and shared zeros "
        "were tried."
    )
    if not result.relations:
        found = "None was found that every row obeys and many witnesses break."
        return Passage(_TITLE, (found,), note=note)
    count = len(result.relations)
    warning = (
        f"Witnesses break {count} {'relation' if count == 1 else 'relations'} that every real row "
        "obeys, so some attempts may be impossible, or stopped only for being so. The first is ",
        Name(result.relations[0].constraint),
        ".",
    )
    return Passage(
        _TITLE,
        tuple(words for each in result.relations for words in _advice(each, result.witnesses)),
        note=f"{note} Add a line only if the opponent is really bound by it. A constraint narrows "
        "the attack, and so can raise recall; a derived column lets the move stand.",
        warnings=(warning,),
    )


def _advice(relation: Relation, witnesses: int) -> Iterator[Words]:
    yield (
        f"{relation.broken:,} of {witnesses:,} witnesses break a rule that all {relation.rows:,} "
        f"rows with these cells obey, and {relation.slipped:,} of them pass the verifier too. "
        "To enforce it, add under constraints: ",
        Name(f"- {_quoted(relation.constraint)}"),
    )
    for column, formula in sorted(relation.derived.items()):
        yield (
            "Or, if ",
            Name(column),
            " is worked out from the rest, add under derived: ",
            Name(f"{_quoted(column)}: {_quoted(formula)}"),
        )


def _quoted(text: str) -> str:
    """As both YAML and JSON read it."""
    return json.dumps(text, ensure_ascii=False)
