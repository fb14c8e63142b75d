"""A model file's bytes in, a `Model` or one message out."""

from crucible_core.targets.lightgbm_text import LightGbmText
from crucible_core.targets.model import Model


def load_model(content: bytes, name: str) -> Model:
    return LightGbmText(content)
