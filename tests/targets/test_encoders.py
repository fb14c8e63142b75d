"""Categories reach a fitted estimator spelled as they were in training."""

import lightgbm
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from crucible_core.arena.inputs import load_inputs
from crucible_core.arena.source import Source
from crucible_core.spec.schema import Spec
from crucible_core.targets.sandbox.unpickling import as_model
from tests.model_formats import MIXED, near, orders

TABLE = orders(300)
SPEC = Spec(
    name="orders", label={"column": "fraud", "positive": 1}, moves={"amount": {"add": [0, 1]}}
)


def scores_through_csv(fitted, frame):
    table = Source("rows.csv", frame.assign(fraud=TABLE.fraud).to_csv(index=False).encode())
    inputs = load_inputs(
        SPEC,
        Source("model", b""),
        table,
        load=lambda _, name, setting: as_model(fitted, name, setting),
    )
    return inputs.model.score(
        inputs.case.rows[:, [inputs.case.layout.position(name) for name in inputs.model.columns]],
        inputs.case.layout.texts,
    )


@pytest.mark.parametrize("gap", [None, ""])
@pytest.mark.parametrize("imputed", [False, True])
def test_a_gap_is_spelled_as_in_training(gap, imputed):
    channel = pd.Series([gap if pd.isna(each) else each for each in TABLE.channel], dtype=object)
    frame = TABLE[["amount"]].assign(channel=channel)
    imputer = [SimpleImputer(missing_values=gap, strategy="most_frequent")] * imputed
    text = make_pipeline(*imputer, OneHotEncoder(handle_unknown="ignore"))
    fitted = make_pipeline(make_column_transformer((text, ["channel"])), LogisticRegression())
    fitted.fit(frame, TABLE.fraud)
    assert scores_through_csv(fitted, frame) == near(fitted.predict_proba(frame)[:, 1])


def test_codes_stay_text_on_their_way_through_a_selection_of_columns():
    frame = TABLE[["amount"]].assign(hour=TABLE.hour.map("{:02}".format))
    fitted = make_pipeline(
        make_column_transformer(("passthrough", ["hour"])),
        OneHotEncoder(handle_unknown="ignore"),
        LogisticRegression(),
    ).fit(frame, TABLE.fraud)
    assert scores_through_csv(fitted, frame) == near(fitted.predict_proba(frame)[:, 1])


def test_a_lightgbm_classifier_keeps_categories_that_are_numbers():
    frame = TABLE[MIXED].assign(hour=TABLE.hour * 10)
    frame = frame.astype({"channel": "category", "hour": "category"})
    fitted = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, min_data_per_group=5)
    expected = fitted.fit(frame, TABLE.fraud).predict_proba(frame)[:, 1]
    assert scores_through_csv(fitted, frame) == near(expected)
