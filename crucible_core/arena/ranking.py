"""How well scores put positives above negatives. Counts stay whole, so every CPU agrees."""

import math

import numpy as np

from crucible_core.data.table import Flags, Floats


def auc(scores: Floats, positive: Flags) -> float:
    """The chance that a positive outscores a negative, ties counting half. Needs both classes."""
    bad, honest = np.sort(scores[positive]), np.sort(scores[~positive])
    halves = np.searchsorted(honest, bad, "left") + np.searchsorted(honest, bad, "right")
    return int(halves.sum()) / (2 * len(bad) * len(honest))


def auc_error(area: float, positive: Flags) -> float:
    """The standard error of an AUC, were the scores of each class exponential."""
    bad, honest = int(positive.sum()), int((~positive).sum())
    spread = 1 + (bad - 1) * (1 - area) / (2 - area) + (honest - 1) * area / (1 + area)
    return math.sqrt(area * (1 - area) * spread / (bad * honest))
