"""Answers row by row: each row's fold, and what a run's defence makes of it."""

from pathlib import Path

from crucible_core.commands.files import read_source
from crucible_core.commands.runs import read_events
from crucible_core.commands.sources import stored_inputs
from crucible_core.commands.workspace import Workspace
from crucible_core.data.folds import FOLDS, deal
from crucible_core.data.reading import read_table
from crucible_core.data.rules import check_columns
from crucible_core.errors import BadInput
from crucible_core.events.run import VerifierBuilt
from crucible_core.events.values import FoldName
from crucible_core.oracles.verifier import Screening
from crucible_core.spec.loading import parse_spec


def folds_of(spec: Path, data: Path) -> list[FoldName]:
    spec_file, table_file = read_source(spec), read_source(data)
    parsed = parse_spec(spec_file.content, spec_file.name)
    table = read_table(table_file.content, table_file.name)
    check_columns(parsed, table)
    return [FOLDS[fold] for fold in deal(parsed, table).folds]


def screen(workspace: Workspace, run: str, rows: Path) -> Screening:
    """Apply exactly the run's target and verifier. The rows need no label."""
    source = read_source(rows)
    with workspace.store() as store:
        recorded = [event.decision for event in read_events(store, run, [VerifierBuilt])]
        if not recorded:
            raise BadInput(f"{run} ended before it had a verifier. Choose another run.")
        inputs = stored_inputs(store, run)
    layout, target = inputs.case.layout, inputs.new_target()
    table = read_table(source.content, source.name, layout.text_names)
    unread_group = [] if layout.group is None or target.reads(layout.group) else [layout.group]
    cells = layout.rows_of(table, optional=[layout.keys[position] for position in unread_group])
    verifier = inputs.verifier(target)
    if verifier.record() != recorded[0]:
        raise BadInput(
            f"The installed libraries do not rebuild the verifier of {run}. Install the versions "
            "in its opening event (`crucible events`), or run the review again."
        )
    return verifier.screen(cells)
