"""Commands that read past runs."""

from crucible_core.cli.options import AsJson, RunName, WorkspaceDir
from crucible_core.cli.terminal import results, say, say_columns, say_json


def runs(workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """List the workspace's runs, oldest first."""
    from crucible_core.cli.summaries import state_of
    from crucible_core.commands.runs import list_runs
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    listings = [(each, state_of(place, each.run, each.outcome)) for each in list_runs(place)]
    if as_json:
        say_json(
            [
                {
                    "run": each.run,
                    "outcome": state,
                    "halted_since": each.halted_since,
                    "target": each.target,
                    "table": each.table,
                    "seed": each.seed,
                    "opened": each.opened_at.isoformat(),
                }
                for each, state in listings
            ]
        )
    elif listings:
        rows = [
            (
                each.run,
                f"{state}, halted since" if each.halted_since else state,
                each.target,
                each.table[:8],
                str(each.seed),
                f"{each.opened_at:%Y-%m-%d %H:%M}Z",
            )
            for each, state in listings
        ]
        say_columns([("Run", "Outcome", "Target", "Table", "Seed", "Opened"), *rows])
        if any(state == "interrupted" for _, state in listings):
            say("", "`crucible resume RUN` carries on an interrupted run.")
    else:
        say("No runs yet. `crucible demo` makes one.")


def show(run: RunName, workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Print a run's summary, and its challenge."""
    from crucible_core.cli.challenges import print_challenge
    from crucible_core.cli.summaries import print_summary, print_summary_json
    from crucible_core.commands.runs import challenge_of, find_run, summary_of
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    found = find_run(place, run)
    summary, challenge = summary_of(place, found), challenge_of(place, found)
    if as_json:
        print_summary_json(place, summary, challenge)
    else:
        print_summary(place, summary)
        print_challenge(challenge)


def events(run: RunName, workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Print a run's events as JSON Lines."""
    from crucible_core.commands.runs import event_lines, find_run
    from crucible_core.commands.workspace import Workspace

    place = Workspace(workspace)
    lines = event_lines(place, find_run(place, run))
    with results() as out:
        out.buffer.writelines(line + b"\n" for line in lines)
