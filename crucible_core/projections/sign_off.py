"""A run's findings and opinions, and the words for them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from crucible_core.events.base import Event
from crucible_core.events.sign_off import FindingRaised, Opinion, OpinionGiven
from crucible_core.events.values import Outcome

OPINION_WORDS: dict[Opinion, str] = {
    "approve": "approve",
    "approve_with_conditions": "approve with conditions",
    "reject": "reject",
}


def difference(opinion: Opinion, outcome: Outcome) -> str | None:
    """A sentence, if it approves what is not certified or rejects what is."""
    if (opinion != "reject") == (outcome == "certified"):
        return None
    standing = outcome if outcome == "certified" else f"{outcome}, not certified"
    return f"This differs from the computed outcome, which stays {standing}."


@dataclass(frozen=True)
class RecordedFinding:
    number: int
    """From 1 in each run."""
    raised: FindingRaised
    event: Event


@dataclass(frozen=True)
class RecordedOpinion:
    given: OpinionGiven
    event: Event

    @property
    def words(self) -> str:
        return OPINION_WORDS[self.given.opinion]

    @property
    def difference(self) -> str | None:
        return difference(self.given.opinion, self.given.outcome)

    @property
    def origin(self) -> str:
        return f"on {self.event.observed.at.date()} in the name of {self.given.by}"

    @property
    def stated(self) -> list[tuple[str, str]]:
        """What the reviewer wrote, each part with its title."""
        parts = (("Conditions", self.given.conditions), ("Reason", self.given.reason))
        return [(title, text) for title, text in parts if text]

    def has_lapsed(self, today: date) -> bool:
        return self.given.lapses is not None and today >= self.given.lapses

    def term(self, today: date) -> str:
        if self.given.lapses is None:
            return "does not lapse"
        return f"{'LAPSED' if self.has_lapsed(today) else 'lapses'} on {self.given.lapses}"


@dataclass(frozen=True)
class SignOff:
    findings: tuple[RecordedFinding, ...] = ()
    opinion: RecordedOpinion | None = None
    """The latest."""
    superseded: tuple[RecordedOpinion, ...] = ()
    """Oldest first."""

    @property
    def remarks(self) -> list[str]:
        """What to know before relying on the opinion. They hold no word that anybody typed."""
        if self.opinion is None:
            return []
        remarks = [self.opinion.difference] if self.opinion.difference else []
        if later := sum(each.event.seq > self.opinion.event.seq for each in self.findings):
            were = "1 finding was" if later == 1 else f"{later} findings were"
            remarks.append(f"{were} raised after this opinion.")
        return remarks

    @property
    def supersedes(self) -> list[str]:
        earlier = reversed(self.superseded)
        return [f"It supersedes “{each.words}”, given {each.origin}." for each in earlier]


def sign_off_in(records: Iterable[Event], run: str) -> SignOff:
    findings: list[RecordedFinding] = []
    opinions: list[RecordedOpinion] = []
    for event in records:
        match entry := event.decision:
            case FindingRaised() if entry.run == run:
                findings.append(RecordedFinding(len(findings) + 1, entry, event))
            case OpinionGiven() if entry.run == run:
                opinions.append(RecordedOpinion(entry, event))
    return SignOff(tuple(findings), opinions[-1] if opinions else None, tuple(opinions[:-1]))
