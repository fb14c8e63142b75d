"""Whether a run may start, and under which halts, override and patch."""

from dataclasses import dataclass

import numpy as np

from crucible_core.arena.inputs import Inputs, load_inputs
from crucible_core.arena.source import Source
from crucible_core.commands.runs import opening_of
from crucible_core.commands.sources import files_of, stored_source
from crucible_core.errors import BadInput, Blocked
from crucible_core.events.run import InheritedOverride, InheritedPatch
from crucible_core.policy.halts import Halt, Halts
from crucible_core.projections.wording import describe
from crucible_core.store.database import Store

# The same model saved in another format, or in single precision, differs by about this much.
SAME_SCORES = 1e-5


@dataclass(frozen=True)
class Admission:
    halts: tuple[str, ...]
    """Every halt that this target has had."""
    override: InheritedOverride | None
    patch: InheritedPatch | None
    patch_table: Source | None


def admit(store: Store, halts: Halts, inputs: Inputs, model_file: Source) -> Admission:
    """Raises Blocked."""
    own = [halt for halt in halts.by_id.values() if _is_halt_of(store, halt, inputs, model_file)]
    override = None
    if blocking := [halt for halt in own if halt.is_open]:
        waiting = next((halt.unused_override for halt in blocking if halt.unused_override), None)
        if waiting is None:
            raise Blocked(_why_blocked(blocking[-1]))
        fields = set(InheritedOverride.model_fields)
        override = InheritedOverride(**waiting.recorded.model_dump(include=fields))
    names = tuple(halt.raised.halt for halt in own)
    lifts = [
        (halt.lifted_event.seq, halt.lifted) for halt in own if halt.lifted and halt.lifted_event
    ]
    if not lifts:
        return Admission(names, override, None, None)
    _, lift = max(lifts, key=lambda each: each[0])
    teacher = opening_of(store, lift.taught_by)[0]
    patch = InheritedPatch(
        verifier=lift.verifier, recipe=lift.recipe, spec=teacher.spec, table=teacher.table
    )
    table = stored_source(store, files_of(store, lift.taught_by).table)
    return Admission(names, override, patch, table)


def _is_halt_of(store: Store, halt: Halt, inputs: Inputs, model_file: Source) -> bool:
    """A halt belongs to its model, and to any file that scores the halted run's rows alike."""
    if halt.raised.model == model_file.sha256:
        return True
    spec, files = opening_of(store, halt.raised.run)[0].spec, files_of(store, halt.raised.run)
    table = stored_source(store, files.table)
    try:
        newcomer = load_inputs(spec, model_file, table)
    except BadInput:
        # It cannot even score those rows.
        return False
    halted = load_inputs(spec, stored_source(store, files.model), table)
    return bool(np.allclose(newcomer.sample_scores, halted.sample_scores, 0, SAME_SCORES))


def _why_blocked(halt: Halt) -> str:
    raised = halt.raised
    return (
        f"This target is halted ({raised.halt}): in run {raised.run} of {raised.target}, recall "
        f"was {describe(raised.recall)}, under the red line of {raised.policy.red_line:g}. "
        f"To lift the halt, run the blue loop: `crucible blue {raised.run}`. Or review a retrained "
        f"model. `crucible override {raised.run} --by NAME --reason TEXT` lets one run start, "
        "which cannot be certified."
    )
