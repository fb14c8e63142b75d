"""Writes a small case into the working folder, with a model in each format of the bundle."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SPEC = """\
name: formats
label: {column: fraud, positive: 1}
moves: {amount: {one_of: [0, 1]}}
"""


def main() -> None:
    chance = np.random.default_rng(0)
    fraud = chance.integers(0, 2, 600)
    rows = pd.DataFrame({name: chance.normal(2 * fraud) for name in ("amount", "history")})
    rows.assign(fraud=fraud).to_parquet("rows.parquet")
    Path("spec.yaml").write_text(SPEC, encoding="utf-8")

    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, fraud)
    import_module("joblib").dump(pipeline, "model.joblib")
    import_module("skops.io").dump(pipeline, "model.skops")
    graph = import_module("skl2onnx").to_onnx(pipeline, rows.to_numpy(np.float32))
    Path("model.onnx").write_bytes(graph.SerializeToString())
    trees = import_module("xgboost").XGBClassifier(n_estimators=5, n_jobs=1)
    trees.fit(rows, fraud).save_model("model.json")


if __name__ == "__main__":
    main()
