"""The command that runs the four checks."""

from dataclasses import asdict

import typer

from crucible_core.cli.options import AsJson, WorkspaceDir
from crucible_core.cli.terminal import Bar, say, say_columns, say_json


def verify(workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Check the workspace's store, and replay its runs."""
    from crucible_core.commands.verification import verify_workspace
    from crucible_core.commands.workspace import Workspace
    from crucible_core.verify.findings import CHECKS, exit_status, headline
    from crucible_core.verify.progress import Progress

    with Bar("Verifying") as bar:
        progress = Progress(lambda check, share: bar.show(f"Checking {check}", share))
        checks = verify_workspace(Workspace(workspace), progress)
    if as_json:
        say_json(
            {
                "headline": headline(checks),
                "checks": {name: asdict(checks[name]) for name in CHECKS},
                "signer": None,
            }
        )
    else:
        say(headline(checks).upper())
        say_columns([(name, checks[name].verdict, checks[name].reason) for name in CHECKS], "  ")
    raise typer.Exit(exit_status(checks))
