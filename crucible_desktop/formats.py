"""How numbers, times and states are written on screen."""

from datetime import UTC, datetime

from crucible_core.events.values import ORACLE_TITLES, Figure, Tactic
from crucible_core.projections.ledger import SpendLevel
from crucible_core.projections.live import Status
from crucible_core.projections.rounds import Voter
from crucible_core.spec.schema import Policy
from crucible_desktop.theme import Tone

NOT_MEASURED = "not measured"

STATUS_MARKS: dict[Status, tuple[str, Tone]] = {
    "running": ("RUNNING", "primary"),
    "certified": ("CERTIFIED", "pass"),
    "halted": ("HALTED", "fail"),
    "inconclusive": ("INCONCLUSIVE", "warning"),
    "stopped": ("STOPPED", "secondary"),
    "interrupted": ("INTERRUPTED", "warning"),
}
SPEND_TONES: dict[SpendLevel, Tone] = {"calm": "primary", "warning": "warning", "danger": "fail"}


def share(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:.3f}"


def limit(value: float) -> str:
    """A number from the spec, which is never rounded."""
    return f"{value:.2f}" if round(value, 2) == value else f"{value:g}"


def counts(figure: Figure) -> str:
    return f"{figure.count:,} of {figure.n:,}"


def bounds(figure: Figure) -> str:
    return f"{share(figure.low)}–{share(figure.high)}"


def under_the_line(recall: Figure, policy: Policy) -> str:
    line = limit(policy.red_line)
    return f"recall was {share(recall.value)} ({counts(recall)}), under the red line of {line}"


def whole(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:,.0f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}"


def clock(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%H:%M:%S}Z"


def day_and_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}Z"


def latency(milliseconds: float) -> str:
    if milliseconds < 1:
        return "<1 ms"
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def tactic(recipe: Tactic) -> str:
    """Its name, wrapping between moves and not inside one."""
    return ", ".join(str(step).replace(" ", "\N{NO-BREAK SPACE}") for step in recipe.steps)


def voter_title(voter: Voter) -> str:
    return "LLM judge" if voter == "judge" else ORACLE_TITLES[voter]
