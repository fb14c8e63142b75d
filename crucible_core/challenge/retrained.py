"""A model that reads only the columns that cannot move."""

import numpy as np

from crucible_core.data.case import Case
from crucible_core.data.table import Floats
from crucible_core.oracles.building import fit_rows
from crucible_core.oracles.sight import Sight

TREES = 100
_DIGITS = 9


class Retrained:
    """A random forest: its trees count whole rows, so they are the same on every CPU."""

    def __init__(self, case: Case) -> None:
        from sklearn.ensemble import RandomForestClassifier

        fit = fit_rows(case)
        rows, positive = case.rows[fit], case.positive[fit]
        self._sight = Sight(case.layout, case.moves.fixed, rows, positive)
        self._forest = RandomForestClassifier(TREES, min_samples_leaf=2, random_state=0)
        self._forest.fit(self._sight(rows), positive)

    @staticmethod
    def can_learn(case: Case) -> bool:
        positive = case.positive[fit_rows(case)]
        return bool(case.moves.fixed and positive.any() and not positive.all())

    def scores(self, rows: Floats) -> Floats:
        if not len(rows):
            return np.empty(0)
        return np.round(np.asarray(self._forest.predict_proba(self._sight(rows))[:, 1]), _DIGITS)
