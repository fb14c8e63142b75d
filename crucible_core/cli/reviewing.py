"""Commands that start a review, or carry one on."""

from pathlib import Path
from typing import Annotated

import typer

from crucible_core.cli.challenging import conclude
from crucible_core.cli.options import (
    AllowCode,
    AsJson,
    DataFile,
    ModelFile,
    NoChallenge,
    RunName,
    SpecFile,
    WorkspaceDir,
)
from crucible_core.cli.terminal import Bar, interruptible, say, say_json, tell

Rounds = Annotated[int, typer.Option(metavar="N", help="Rounds to play.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Fixes every draw of the red agent.")]
Ceiling = Annotated[
    float | None, typer.Option(metavar="USD", help="The most to spend; by default, the spec's.")
]


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write the demo's three files.")
    ] = None,
    no_challenge: NoChallenge = False,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Review a synthetic card-fraud model with a planted weakness."""
    from crucible_core.commands.demo import write_demo
    from crucible_core.commands.workspace import Workspace

    files = write_demo(Workspace(workspace), out)
    tell(f"The demo's model, rows and spec are synthetic. They are in {files.spec.parent}.")
    run(
        files.spec,
        files.model,
        files.data,
        no_challenge=no_challenge,
        workspace=workspace,
        as_json=as_json,
    )


def run(
    spec: SpecFile,
    model: ModelFile,
    data: DataFile,
    rounds: Rounds = 48,
    seed: Seed = 0,
    ceiling: Ceiling = None,
    price: Annotated[
        float, typer.Option(metavar="USD", help="What a thousand queries of the target cost.")
    ] = 0,
    allow_code: AllowCode = False,
    no_challenge: NoChallenge = False,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Attack a model, and certify it or halt."""
    from crucible_core.cli.run_progress import RunProgress
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    with Bar("Reading the model and the rows") as bar:
        from crucible_core.commands.review import prepare, read_options, run_review

        review = prepare(spec, model, data, read_options(rounds, seed, ceiling, price), allow_code)
        for warning in review.warnings:
            tell(f"Note: {warning}")
        with interruptible() as cancel:
            finished = run_review(place, review, RunProgress(bar, rounds).see, cancel)
    raise typer.Exit(conclude(place, finished, as_json, no_challenge, review.inputs))


def resume(
    run: RunName,
    allow_code: AllowCode = False,
    no_challenge: NoChallenge = False,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Carry on a run that was interrupted."""
    from crucible_core.cli.run_progress import RunProgress
    from crucible_core.commands.runs import find_run, summary_of
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    so_far = summary_of(place, find_run(place, run))
    with Bar("Reading the model and the rows") as bar:
        from crucible_core.commands.resuming import resume_run

        progress = RunProgress(bar, so_far.opening.options.rounds)
        with interruptible() as cancel:
            resume_run(place, so_far.run, progress.see, cancel, allow_code, progress.replaying)
    raise typer.Exit(conclude(place, so_far.run, as_json, no_challenge, allow_code=allow_code))


def cancel(run: RunName, workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """End a run that is under way or interrupted as stopped. One with an outcome keeps it."""
    from crucible_core.cli.summaries import state_of
    from crucible_core.commands import steering
    from crucible_core.commands.runs import find_run, summary_of
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    found = find_run(place, run)
    steering.cancel(place, found)
    state = state_of(place, found, summary_of(place, found).outcome)
    if as_json:
        say_json({"run": found, "outcome": state})
    else:
        say(f"{found} {'is asked to stop' if state == 'running' else f'has ended as {state}'}.")
