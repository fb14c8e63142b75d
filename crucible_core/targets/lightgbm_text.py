"""LightGBM's text format."""

from collections.abc import Mapping

import numpy as np

from crucible_core.data.table import Floats
from crucible_core.targets.model import Family


class LightGbmText:
    format = "LightGBM text"
    family: Family = "boosted trees"
    text_columns: frozenset[str] = frozenset()

    def __init__(self, content: bytes) -> None:
        import lightgbm

        self._booster = lightgbm.Booster(model_str=content.decode())
        self.columns = tuple(self._booster.feature_name())
        self._splits = self._booster.trees_to_dataframe()

    def score(self, rows: Floats, texts: Mapping[float, str]) -> Floats:
        return np.asarray(self._booster.predict(rows, num_threads=1))

    def split_points(self, column: str) -> Floats:
        splits = self._splits[self._splits.split_feature == column]
        return np.unique(splits.threshold.to_numpy(float))
