"""Turning a pickle into a model. This runs the pickle's code, so only the worker imports it."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from crucible_core.data.table import Floats
from crucible_core.targets.category_codes import by_short_spelling
from crucible_core.targets.estimator import Estimator
from crucible_core.targets.loading import load_model
from crucible_core.targets.setting import Setting


class Scoring(Protocol):
    """With the attributes that `messages.Loaded` lists."""

    def score(self, rows: Floats, texts: Mapping[float, str]) -> Floats: ...


def load_pickle(path: Path, name: str, setting: Setting) -> Scoring:
    # joblib, which comes with scikit-learn, reads plain pickles too.
    return as_model(importlib.import_module("joblib").load(path), name, setting)


def as_model(fitted: Any, name: str, setting: Setting) -> Scoring:
    kind = (type(fitted).__module__.partition(".")[0], type(fitted).__name__)
    if kind == ("lightgbm", "Booster"):
        return load_model(fitted.model_to_string().encode(), name, setting)
    if kind == ("xgboost", "XGBClassifier") and "c" in (fitted.get_booster().feature_types or ()):
        return as_model(fitted.get_booster(), name, setting)
    if kind == ("xgboost", "Booster"):
        return load_model(bytes(fitted.save_raw("ubj")), name, setting)
    if kind == ("lightgbm", "LGBMClassifier"):
        _give_text_as_categories(fitted)
    return Estimator(fitted, name, setting)


def _give_text_as_categories(classifier: Any) -> None:
    """LightGBM refuses plain text, and matches categories to its own by name."""
    predict, booster = classifier.predict_proba, classifier.booster_
    # Categories may be numbers too. With no lists of them, the model was trained on their codes.
    declared = booster.params.get("categorical_column", ()) if booster.pandas_categorical else ()
    spellings = [by_short_spelling(known) for known in booster.pandas_categorical or ()]

    def with_categories(rows: Any) -> Any:
        if isinstance(rows, pd.DataFrame):
            names = {name for name in rows if rows[name].dtype == object}
            if len(names) < len(spellings):
                names |= {rows.columns[at] for at in declared}
            lists = zip(filter(names.__contains__, rows), spellings, strict=False)
            respelled = {name: pairs for name, pairs in lists if pairs}
            rows = rows.replace(respelled).astype(dict.fromkeys(names, "category"))
        return predict(rows)

    classifier.predict_proba = with_categories
