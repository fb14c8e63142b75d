"""Challenging a run, on its own or straight after its outcome."""

from typing import TYPE_CHECKING

import typer

from crucible_core.cli.options import AllowCode, AsJson, RunName, WorkspaceDir
from crucible_core.cli.terminal import Bar, interruptible, say_json, tell
from crucible_core.errors import (
    Cancelled,
    CeilingReached,
    ChallengeFailed,
    CrucibleError,
    TargetFailed,
)

if TYPE_CHECKING:
    from crucible_core.arena.inputs import Inputs
    from crucible_core.commands.workspace import Workspace


def challenge(
    run: RunName,
    allow_code: AllowCode = False,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Question a run's spec, remedy and averages. Results that it already has are kept."""
    from crucible_core.cli.challenges import print_challenge
    from crucible_core.commands.runs import challenge_of, find_run
    from crucible_core.commands.workspace import Workspace
    from crucible_core.projections.challenge import challenge_json

    place, status = Workspace(workspace), 0
    found = find_run(place, run)
    try:
        _add_missing(place, found, None, allow_code)
    except (Cancelled, CeilingReached, ChallengeFailed, TargetFailed) as error:
        tell(f"The challenge ended early. {error}")
        status = error.exit_status
    if as_json:
        say_json(challenge_json(challenge_of(place, found)))
    else:
        print_challenge(challenge_of(place, found))
    raise typer.Exit(status)


def conclude(
    place: "Workspace",
    run: str,
    as_json: bool,
    no_challenge: bool,
    inputs: "Inputs | None" = None,
    allow_code: bool = False,
) -> int:
    """Print the outcome, then challenge the run and print that. The exit status is the outcome's,
    whatever becomes of the challenge."""
    from crucible_core.cli.challenges import print_challenge
    from crucible_core.cli.summaries import EXIT_STATUS, print_summary
    from crucible_core.commands.runs import challenge_of, summary_of

    summary = summary_of(place, run) if as_json else print_summary(place, run, as_json)
    if not no_challenge and summary.outcome not in (None, "stopped"):
        if as_json:
            tell(f"{str(summary.outcome).upper()}  {summary.opening.target}  run {run}")
        try:
            _add_missing(place, run, inputs, allow_code)
        except (CrucibleError, KeyboardInterrupt) as error:
            tell(f"The challenge ended early, and the outcome stands. {error}")
    if as_json:
        print_summary(place, run, as_json)
    else:
        print_challenge(challenge_of(place, run))
    return EXIT_STATUS[summary.outcome]


def _add_missing(place: "Workspace", run: str, inputs: "Inputs | None", allow_code: bool) -> None:
    with interruptible() as cancel, Bar("Challenging the review") as bar:
        from crucible_core.commands.challenging import challenge_run
        from crucible_core.commands.runs import challenge_of
        from crucible_core.events.base import Event

        state = challenge_of(place, run)

        def show(event: Event) -> None:
            state.see(event)
            bar.show("Challenging the review", len(state.events) / len(state.due))

        challenge_run(place, run, inputs, show, cancel, allow_code)
