"""How the model was attacked and judged."""

from collections.abc import Iterator

from crucible_core.events.run import VerifierBuilt
from crucible_core.events.values import ORACLE_TITLES, QUORUM, OracleName
from crucible_core.evidence.report.document import (
    Block,
    Column,
    Fields,
    Heading,
    Note,
    Paragraph,
    Section,
    Table,
    Text,
)
from crucible_core.evidence.report.phrases import cite, code, counted, joined, prose, share
from crucible_core.evidence.report.review import Review
from crucible_core.projections.wording import describe

_DOUBTS: dict[OracleName, str] = {
    "held_out": "The nearest sealed, labelled cases are mostly positive",
    "metamorphic": "Undoing a possible move flips the model",
    "differential": "A model of another family disagrees",
    "fuzz": "Enough samples around the row are flagged",
}
_JUDGEMENTS = {"pass": "passed", "fail": "failed", "abstain": "abstained in"}


def method(review: Review) -> Section:
    policy = review.spec.policy
    return Section(
        "Method",
        (
            Paragraph(
                "An attempt is a flagged positive row after allowed moves. It is stopped if the "
                "model (the target) still flags it or the verifier fails it; otherwise it has "
                "slipped, and is an evasion. In each round a red agent tries one tactic on rows of "
                "the attack fold. Then, in a self-test, an opponent who may query both the model "
                "and the verifier attacks rows of the gate, from which no oracle or tactic learns."
            ),
            Paragraph(
                (
                    f"A quick self-test draws up to {counted(policy.self_test_size, 'unit')}. The "
                    "full self-test searches at full strength, in the last round and after "
                    f"{counted(policy.debounce, 'quick self-test')} in a row under the red line. "
                    "If its recall is under the line, the run is halted. ",
                    cite(review.opening.event),
                )
            ),
            Fields(tuple(_settings(review))),
            Heading("The verifier"),
            *_verifier(review),
        ),
    )


def _settings(review: Review) -> Iterator[tuple[str, Text]]:
    options, concluded = review.opening.decision.options, review.conclusion.decision
    opened, closed = cite(review.opening.event), cite(review.conclusion.event)
    search = options.search
    yield "Rounds", (f"{concluded.rounds:,} completed of {options.rounds:,} planned ", closed)
    yield "Seed", (f"{options.seed} ", opened)
    yield (
        "Search budget",
        (
            f"Attempts a row: {search.quick:,} in a quick self-test; {search.full:,} in the full "
            f"one, with up to {counted(search.doublings, 'doubling')} ",
            opened,
        ),
    )
    spend = f"${concluded.spend_micros / 1e6:,.2f}"
    yield "Cost", (f"{counted(concluded.queries, 'row')} scored by the model; {spend} ", closed)
    if votes := review.facts.judge_votes:
        tally = ", ".join(
            f"{verb} {counted(votes[verdict], 'round')}"
            for verdict, verb in _JUDGEMENTS.items()
            if votes[verdict]
        )
        yield "LLM judge", f"It {tally}. It enters no figure and no halt."
    if provenance := review.opening.event.observed.provenance:
        yield "Operator", (code(provenance.operator), " ", opened)
        versions = (f"{name} {each}" for name, each in sorted(provenance.versions.items()))
        yield "Software", prose(", ".join(versions))


def _verifier(review: Review) -> Iterator[Block]:
    built = review.facts.latest(VerifierBuilt)
    if built is None:
        yield Paragraph("The run ended before its verifier was built.")
        return
    verifier = built.decision
    yield Paragraph(
        (
            "Verifier ",
            code(verifier.verifier),
            f" fails a row on {QUORUM} or more votes. An oracle sees one row and the model’s "
            "answer, never the label, the original row or the tactic. False alarms on the "
            f"calibrate fold: {describe(verifier.calibration)}. ",
            cite(built.event),
        )
    )
    yield Table(
        (
            Column("Oracle", 2),
            Column("Doubts a clean answer when", 7),
            Column("Threshold", 2, "right"),
        ),
        tuple(
            (title, _DOUBTS[name], share(verifier.thresholds.get(name)))
            for name, title in ORACLE_TITLES.items()
        ),
    )
    if verifier.relations:
        yield Note(("Metamorphic relations: ", *joined(map(code, verifier.relations), "; "), "."))
