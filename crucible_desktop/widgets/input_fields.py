"""The fields for a review's three files, with the formats that each may have."""

from crucible_desktop.files import MODEL_PATTERNS, SPEC_PATTERNS, TABLE_PATTERNS
from crucible_desktop.widgets.file_field import FileField


def spec_field(hint: str) -> FileField:
    return FileField("Spec", hint, SPEC_PATTERNS)


def model_field() -> FileField:
    return FileField("Model", "LightGBM, XGBoost, CatBoost, ONNX, skops, or code", MODEL_PATTERNS)


def data_field() -> FileField:
    return FileField("Data", "labelled rows that the model has not seen", TABLE_PATTERNS)
