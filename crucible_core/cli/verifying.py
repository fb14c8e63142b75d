"""The command that runs the four checks."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from crucible_core.cli.options import AsJson, WorkspaceDir
from crucible_core.cli.terminal import Bar, say, say_columns, say_json
from crucible_core.errors import BadInput
from crucible_core.verify.findings import CHECKS, exit_status, headline
from crucible_core.verify.progress import Progress

if TYPE_CHECKING:
    from crucible_core.verify.evidence import Verification

_LONGEST_NAME = 60


def verify(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="An evidence file; by default, the workspace.")
    ] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="The run's model.")] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="The run's rows.")] = None,
    trust: Annotated[
        list[Path] | None, Option(metavar="CERT", help="Trust this certificate, this once.")
    ] = None,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Check an evidence file or the workspace's store, and replay it."""
    from crucible_core.commands.verification import verify_file, verify_workspace
    from crucible_core.commands.workspace import Workspace
    from crucible_core.verify.evidence import Verification

    if file is None and (model or data or trust):
        raise BadInput("--model, --data and --trust go with an evidence file. Name the file too.")
    place = Workspace(workspace)
    with Bar("Verifying") as bar:
        progress = Progress(lambda check, share: bar.show(f"Checking {check}", share))
        if file:
            result = verify_file(place, file, progress, model=model, data=data, trust=trust or ())
        else:
            result = Verification(verify_workspace(place, progress))
    if as_json:
        say_json(_as_json(result))
    else:
        _print_for_people(result, is_file=file is not None)
    raise Exit(exit_status(result.checks))


def _as_json(result: "Verification") -> dict[str, object]:
    nobody = {"name": None, "fingerprint": None, "trusted": False}
    return {
        "headline": headline(result.checks),
        "checks": {name: asdict(result.checks[name]) for name in CHECKS},
        "signer": asdict(result.signer) if result.signer else nobody,
        "run": result.run and asdict(result.run),
        "warnings": result.warnings,
    }


def _print_for_people(result: "Verification", is_file: bool) -> None:
    checks = result.checks
    # The answers come before any text from the file, which could be made to look like them.
    say(headline(checks).upper())
    if result.run:
        say(f"Outcome on record: {result.run.outcome}")
    if signer := result.signer:
        say(f"Signer: {'trusted' if signer.trusted else 'UNKNOWN'}, {signer.fingerprint}")
    elif is_file:
        say("Signer: none can be named, because the file is not as it was signed.")
    say_columns([(name, checks[name].verdict, _tidy(checks[name].reason)) for name in CHECKS], "  ")
    say(*(f"Warning: {warning}" for warning in result.warnings))
    if run := result.run:
        say(f"It is run {run.run}, of a target that it names {_quoted(run.target)}.")
    if signer:
        claim = "is named" if signer.trusted else "could be anyone's, and calls itself"
        say(f"The certificate {claim} {_quoted(signer.name)}.")


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _quoted(name: str) -> str:
    name = _tidy(name).replace('"', "'")
    return f'"{name}"' if len(name) <= _LONGEST_NAME else f'"{name[:_LONGEST_NAME]}…"'
