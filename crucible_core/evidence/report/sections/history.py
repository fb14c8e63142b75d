"""What the workspace records of this target, so that a lucky run is never shown alone."""

from crucible_core.errors import BadInput
from crucible_core.events.base import Signature
from crucible_core.events.workspace import HaltRaised, RunRegistered, RunSealed
from crucible_core.evidence.certificates import fingerprint_of, load_certificate
from crucible_core.evidence.report.document import (
    Block,
    Bullets,
    Column,
    Fields,
    Note,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
)
from crucible_core.evidence.report.facts import Cited
from crucible_core.evidence.report.phrases import (
    LONGEST_NAME,
    OUTCOME_STYLES,
    cite,
    code,
    counted,
    joined,
    limit,
    prose,
    strong,
    when,
)
from crucible_core.evidence.report.review import Review

_NONE = "None on record"


def runs(review: Review) -> Section:
    registered = review.recorded(RunRegistered)
    seals = {seal.decision.run: seal for seal in review.recorded(RunSealed)}
    tables = len({each.decision.table for each in registered})
    columns = (
        Column("Run", 16),
        Column("Started", 15),
        Column("Seed", 10),
        Column("Table hash", 42),
        Column("Outcome", 15),
        Column("Events", 10, "right"),
    )
    return Section(
        "Runs of this target",
        (
            Paragraph(
                f"The workspace records {counted(len(registered), 'run')} of this target, on "
                f"{counted(tables, 'table')}. An edited table deals the folds anew, so each run "
                "is listed with its table’s hash."
            ),
            Table(
                columns,
                tuple(_run(each, seals.get(each.decision.run), review.run) for each in registered),
            ),
            Note("These event numbers are the workspace’s. A run’s figures are in its own report."),
        ),
    )


def _run(opened: Cited[RunRegistered], seal: Cited[RunSealed] | None, own: str) -> tuple[Text, ...]:
    run = opened.decision
    outcome = seal.decision.outcome if seal else None
    return (
        (code(run.run), " ", strong("this\xa0run")) if run.run == own else code(run.run),
        when(opened.event.observed.at),
        str(run.seed),
        code(run.table),
        Span(outcome, OUTCOME_STYLES[outcome]) if outcome else "unfinished",
        Span(", ".join(str(each.event.seq) for each in (opened, seal) if each), "cite"),
    )


def halts_and_overrides(review: Review) -> Section:
    halts = review.recorded(HaltRaised)
    summary = (
        ("Halts", f"{len(halts):,} on record" if halts else _NONE),
        ("Overrides", _on_record(review, "override")),
        ("Patches", _on_record(review, "patch")),
    )
    blocks: list[Block] = [Fields(summary)]
    if halts:
        blocks.append(Bullets(tuple(map(_halt, halts))))
    return Section("Halts and overrides", tuple(blocks))


def _halt(raised: Cited[HaltRaised]) -> Text:
    halt, observed = raised.decision, raised.event.observed
    governed = (
        f" Governing document: {prose(halt.policy.reference, LONGEST_NAME)}."
        if halt.policy.reference
        else ""
    )
    return (
        code(halt.halt),
        f", {when(observed.at)}: in round {halt.round:,} of run ",
        code(halt.run),
        f", recall was under the red line of {limit(halt.policy.red_line)}.{governed} ",
        *_signer(observed.signature),
        " ",
        cite(raised.event),
    )


def _signer(signature: Signature | None) -> tuple[str | Span, ...]:
    if signature is None:
        return (strong("This halt record is unsigned."),)
    try:
        certificate = load_certificate(signature.certificate.encode(), "It")
    except BadInput:
        return (Span("This halt record’s signature has no readable certificate.", "bad"),)
    name, fingerprint = prose(signature.name, LONGEST_NAME), fingerprint_of(certificate)
    return "Signed when it was made, by ", strong(name), ", fingerprint ", code(fingerprint), "."


def _on_record(review: Review, subject: str) -> Text:
    """An event's kind starts with its subject, as in `halt.raised`."""
    events = [cite(each) for each in review.history if each.decision.kind.startswith(f"{subject}.")]
    return ("On record ", *joined(events, " ")) if events else _NONE
