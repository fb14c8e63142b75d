"""A run's sign-off, for people and as JSON."""

from collections.abc import Iterator
from datetime import date

from crucible_core.projections.sign_off import RecordedFinding, RecordedOpinion, SignOff


def sign_off_json(sign_off: SignOff, today: date) -> dict[str, object]:
    return {
        "opinion": sign_off.opinion and _opinion_json(sign_off.opinion, today),
        "superseded": [_opinion_json(each, today) for each in sign_off.superseded],
        "findings": [_finding_json(each) for each in sign_off.findings],
    }


def opinion_lines(sign_off: SignOff, today: date) -> Iterator[str]:
    """What stands beside the outcome. It holds no word that anybody typed."""
    if opinion := sign_off.opinion:
        yield f"Reviewer's opinion: {opinion.words}; {opinion.term(today)}"
        yield from sign_off.remarks


def detail_lines(sign_off: SignOff) -> Iterator[str]:
    if opinion := sign_off.opinion:
        yield f"The opinion was given {opinion.origin}."
        yield from (f"  {title}: {text}" for title, text in opinion.stated)
    yield from sign_off.supersedes
    yield from map(finding_line, sign_off.findings)


def finding_line(finding: RecordedFinding) -> str:
    raised = finding.raised
    return (
        f"Finding {finding.number} ({raised.severity}, due {raised.due}, owner {raised.owner}): "
        f"{raised.text}"
    )


def _opinion_json(opinion: RecordedOpinion, today: date) -> dict[str, object]:
    return opinion.given.model_dump(mode="json", exclude={"run", "head", "outcome"}) | {
        "at": opinion.event.observed.at.isoformat(),
        "lapsed": opinion.has_lapsed(today),
        "differs": opinion.difference is not None,
    }


def _finding_json(finding: RecordedFinding) -> dict[str, object]:
    return {
        "number": finding.number,
        **finding.raised.model_dump(mode="json", exclude={"run", "head"}),
        "at": finding.event.observed.at.isoformat(),
    }
