"""The checks that a validator makes of a model and its rows before any attack."""

from collections.abc import Iterator

import numpy as np

from crucible_core.arena.leaks import leaks
from crucible_core.arena.ranking import auc, auc_error
from crucible_core.arena.reference import reference_scores
from crucible_core.data.case import Case
from crucible_core.data.layout import Layout
from crucible_core.data.table import Flags, Floats, Indices
from crucible_core.events.run import ModelChecked
from crucible_core.policy.figures import figure

_DIGITS = 6
_LEAST_ROWS_A_CLASS = 20
_REFERENCE_ROWS_A_CLASS = 1500
_STANDARD_ERRORS = 3
_TIMES_FEWER_MISTAKES = 3
_LEAST_AUC_LEAD = 0.005
_LEAKS_NAMED = 3


def check_model(case: Case, indices: Indices, scores: Floats) -> ModelChecked:
    """`indices` are distinct rows in hash order, and `scores` the target's on them."""
    positive = case.positive[indices]
    flagged = scores >= case.spec.threshold
    hits, alarms = int((flagged & positive).sum()), int((flagged & ~positive).sum())
    bad, honest = int(positive.sum()), int((~positive).sum())
    area = round(auc(scores, positive), _DIGITS) if bad and honest else None
    warnings: tuple[str, ...] = ()
    if area is not None and min(bad, honest) >= _LEAST_ROWS_A_CLASS:
        rows = case.rows[indices]
        warnings = (
            *_on_direction(area, positive),
            *_on_training_rows(case.layout, rows, positive, scores),
            *_on_leaks(case.layout, rows, positive),
        )
    return ModelChecked(
        rows=len(indices),
        auc=area,
        precision=figure(hits, hits + alarms),
        recall=figure(hits, bad),
        true_positives=hits,
        false_positives=alarms,
        false_negatives=bad - hits,
        true_negatives=honest - alarms,
        warnings=warnings,
    )


def _on_direction(area: float, positive: Flags) -> Iterator[str]:
    if area < 0.5 - _STANDARD_ERRORS * auc_error(0.5, positive):
        yield (
            f"The score seems inverted: negatives outscore positives (AUC {area:.3f}). "
            "Check that label.positive is the class whose probability the model gives. "
            "If it gives that of the honest class, write the labels as the 0 and 1 that it was "
            "trained on, and set label.positive to 0."
        )


def _on_training_rows(
    layout: Layout, rows: Floats, positive: Flags, scores: Floats
) -> Iterator[str]:
    # AUC does not depend on the mix of classes, so the sample keeps all it can of a rare one.
    place_in_class = np.where(positive, np.cumsum(positive), np.cumsum(~positive))
    sample = place_in_class <= _REFERENCE_ROWS_A_CLASS
    positive = positive[sample]
    own = round(auc(scores[sample], positive), _DIGITS)
    fair = round(auc(reference_scores(layout, rows[sample], positive), positive), _DIGITS)
    least_lead = max(_LEAST_AUC_LEAD, _STANDARD_ERRORS * auc_error(fair, positive))
    if own - fair >= least_lead and _TIMES_FEWER_MISTAKES * (1 - own) <= 1 - fair:
        yield (
            f"These may be the model's training rows: its AUC is {own:.3f} where a random forest "
            f"reaches {fair:.3f} on rows that it has not seen. Training rows flatter every "
            "figure, so review on rows that the model never saw."
        )


def _on_leaks(layout: Layout, rows: Floats, positive: Flags) -> Iterator[str]:
    suspects = list(leaks(layout, rows, positive))
    for name, finding in suspects[:_LEAKS_NAMED]:
        yield (
            f"Column '{name}' may leak the label: it {finding}. If it is not known when a case is "
            "scored, list it under ignore: the oracles learn from it even if the model does not."
        )
    if others := suspects[_LEAKS_NAMED:]:
        names = ", ".join(f"'{name}'" for name, _ in others[:10])
        yield f"Other columns that may leak the label ({len(others):,}) begin with {names}."
