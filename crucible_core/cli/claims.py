"""The commands that judge claims and measurement packets. They touch no workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from crucible_core.cli.options import AsJson, WorkspaceDir
from crucible_core.cli.terminal import say, say_json

if TYPE_CHECKING:
    from crucible_core.claims.assessment import Status, Verdict
    from crucible_core.claims.thesis import Thesis

_STATUS_WIDTH = len("UNVERIFIABLE")


def assess(
    thesis_file: Annotated[Path, Argument(metavar="THESIS", help="The claims, in JSON.")],
    measurements_file: Annotated[
        Path | None, Argument(metavar="[MEASUREMENTS]", help="Their measurements, in JSON.")
    ] = None,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Judge each claim of a thesis by its measurement."""
    from crucible_core.claims import assessment
    from crucible_core.claims.documents import read_file
    from crucible_core.claims.measurements import parse_measurements
    from crucible_core.claims.thesis import parse_thesis

    thesis = parse_thesis(read_file(thesis_file), str(thesis_file))
    measurements = (
        parse_measurements(read_file(measurements_file), str(measurements_file), thesis)
        if measurements_file
        else ()
    )
    verdicts = assessment.assess(thesis, measurements)
    status = assessment.overall(verdicts)
    if as_json:
        say_json(assessment.as_document(verdicts))
    else:
        _print_verdicts(thesis, verdicts, status)
    raise Exit(assessment.EXIT_STATUS[status])


def gate(
    packet_file: Annotated[Path, Argument(metavar="PACKET", help="The summaries, in JSON.")],
    criteria_file: Annotated[
        Path | None, Argument(metavar="[CRITERIA]", help="Criteria for its layers, in JSON.")
    ] = None,
    workspace: WorkspaceDir = None,
    as_json: AsJson = False,
) -> None:
    """Allow a packet of measurement summaries, ask for its review, or block it."""
    from crucible_core.claims.assessment import EXIT_STATUS
    from crucible_core.claims.documents import parse_document, read_file
    from crucible_core.claims.gate import decide, parse_criteria

    packet = parse_document(read_file(packet_file), str(packet_file))
    criteria = parse_criteria(read_file(criteria_file), str(criteria_file)) if criteria_file else {}
    decision = decide(packet, criteria)
    if as_json:
        say_json(decision.as_document())
    else:
        say(f"{decision.verdict}: {decision.outcome.replace('_', ' ')}")
        for row in decision.rows:
            code = f" ({row.failure_code})" if row.failure_code else ""
            _print_entry(row.verification_verdict, row.layer_id, row.evidence_ref + code)
    raise Exit(EXIT_STATUS[decision.verdict])


def _print_verdicts(thesis: "Thesis", verdicts: "tuple[Verdict, ...]", status: "Status") -> None:
    matched = sum(verdict.status == "MATCH" for verdict in verdicts)
    # The answer comes before any text from the files, which could be made to look like it.
    say(f"{status}: {matched} of {len(verdicts)} matched")
    say(f"Thesis: {thesis.title} ({thesis.disposition})")
    for claim, verdict in zip(thesis.claims, verdicts, strict=True):
        margin = "" if verdict.margin is None else f" Margin {verdict.margin:.3g}."
        _print_entry(verdict.status, claim.text, verdict.grounds + margin)


def _print_entry(status: str, subject: str, grounds: str) -> None:
    say(f"  {status:{_STATUS_WIDTH}}  {' '.join(subject.split())}")
    say(f"  {'':{_STATUS_WIDTH}}  {grounds}")
