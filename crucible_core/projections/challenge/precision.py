"""Precision at a base rate, in words."""

from crucible_core.events.challenge import PrecisionRebased
from crucible_core.events.segments import Estimate
from crucible_core.projections.challenge.passage import Passage
from crucible_core.spec.schema import Spec

_DEFENCES = {"target_alone": "Target alone", "recall": "With the verifier"}


def on_precision(result: PrecisionRebased, spec: Spec) -> Passage:
    lead = "The spec states no base_rate, so these are examples."
    if spec.base_rate:
        alone, verified = result.precisions
        lead = (
            f"If {_percent(spec.base_rate)} of live rows are positive, precision with no attack is "
            f"{_estimate(alone.untouched)} for the target alone, and "
            f"{_estimate(verified.untouched)} with its verifier."
        )
    return Passage(
        "Precision at a base rate",
        (lead,),
        ("Base rate", "Defence", "No attack", "Under attack"),
        tuple(
            (
                _percent(each.base_rate),
                _DEFENCES[each.defence],
                _estimate(each.untouched),
                _estimate(each.attacked),
            )
            for each in result.precisions
        ),
        "Precision is the share of stopped rows that are positive. It follows from the gate's "
        "figures, and its range from their bounds. The verifier gets no credit for positives that "
        "the target misses untouched.",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _estimate(found: Estimate | None) -> str:
    return f"{found.value:.3f} ({found.low:.3f} to {found.high:.3f})" if found else "not measured"
