"""Challenging a run, on its own or straight after its outcome."""

from functools import partial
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
    from crucible_core.projections.challenge import Challenge

_UNDER_WAY = "Challenging the review"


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
        state = _add_missing(place, found, None, allow_code)
    except (Cancelled, CeilingReached, ChallengeFailed, TargetFailed) as error:
        tell(f"The challenge ended early. {error}")
        state, status = challenge_of(place, found), error.exit_status
    if as_json:
        say_json(challenge_json(state))
    else:
        print_challenge(state)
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
    from crucible_core.cli.summaries import EXIT_STATUS, print_summary, print_summary_json
    from crucible_core.commands.runs import challenge_of, summary_of

    summary, state = summary_of(place, run), None
    if not as_json:
        print_summary(place, summary)
    if not no_challenge and summary.outcome not in (None, "stopped"):
        if as_json:
            tell(f"{str(summary.outcome).upper()}  {summary.opening.target}  run {run}")
        try:
            state = _add_missing(place, run, inputs, allow_code)
        except (CrucibleError, KeyboardInterrupt) as error:
            tell(f"The challenge ended early, and the outcome stands. {error}")
    state = state or challenge_of(place, run)
    if as_json:
        print_summary_json(place, summary, state)
    else:
        print_challenge(state)
    return EXIT_STATUS[summary.outcome]


def _add_missing(
    place: "Workspace", run: str, inputs: "Inputs | None", allow_code: bool
) -> "Challenge":
    with interruptible() as cancel, Bar(_UNDER_WAY) as bar:
        from crucible_core.commands.challenging import challenge_run

        return challenge_run(place, run, inputs, partial(bar.show, _UNDER_WAY), cancel, allow_code)
