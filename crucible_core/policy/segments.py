"""When a segment is weak, and what precision follows from a base rate."""

from math import exp, fsum, lgamma, prod

from crucible_core.events.segments import Defence, Estimate, Precision
from crucible_core.events.values import Figure, Figures
from crucible_core.policy.figures import DIGITS

CHANCE = 0.01
LEAST_GAP = 0.05
FEWEST_ROWS = 10
"""Of the attack fold, in a segment that is sought."""
USUAL_BASE_RATES = (0.1, 0.01, 0.001)
"""For a spec that states none."""
_TERMS = 200
"""Past the least gap, each term of the test is under 0.82 of the last, so more add nothing."""


def is_weak(inside: Figure, outside: Figure) -> bool:
    """It holds less than the rest, by a gap that matters and that chance gives once in a hundred
    times at most (Fisher's exact test, one-sided)."""
    if inside.value is None or outside.value is None or outside.value - inside.value < LEAST_GAP:
        return False
    units, held = inside.n + outside.n, inside.count + outside.count
    fewest = max(0, inside.n - (units - held), inside.count - _TERMS)
    as_few = fsum(
        exp(_ways(held, count) + _ways(units - held, inside.n - count) - _ways(units, inside.n))
        for count in range(fewest, inside.count + 1)
    )
    return round(as_few, DIGITS) <= CHANCE


def _ways(of: int, chosen: int) -> float:
    """As a logarithm."""
    return lgamma(of + 1) - lgamma(chosen + 1) - lgamma(of - chosen + 1)


def precisions(
    base_rate: float | None, figures: Figures, honest_flagged: Figure
) -> tuple[Precision, ...]:
    """The verifier gets no credit for a positive that the target misses untouched."""
    defences: tuple[tuple[Defence, Figure, Figure], ...] = (
        ("target_alone", figures.target_alone, honest_flagged),
        ("recall", figures.recall, figures.honest_stopped),
    )
    return tuple(
        Precision(
            base_rate=rate,
            defence=defence,
            untouched=_precision(rate, (figures.untouched,), honest),
            attacked=_precision(rate, (figures.untouched, held), honest),
        )
        for rate in ((base_rate,) if base_rate else USUAL_BASE_RATES)
        for defence, held, honest in defences
    )


def _precision(base_rate: float, caught: tuple[Figure, ...], honest: Figure) -> Estimate | None:
    """The share of positives that are stopped is the product of `caught`."""
    if not all(each.n for each in (*caught, honest)):
        return None

    def at(caught_end: str, honest_end: str) -> float:
        hits = base_rate * prod(getattr(each, caught_end) for each in caught)
        stopped = hits + (1 - base_rate) * getattr(honest, honest_end)
        return round(hits / stopped, DIGITS) if stopped else 0

    return Estimate(value=at("value", "value"), low=at("low", "high"), high=at("high", "low"))
