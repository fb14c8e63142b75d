"""The software that decisions depend on."""

from importlib.metadata import version

import crucible_core

_LIBRARIES = ("lightgbm", "numpy", "pandas", "scikit-learn", "scipy")


def current_versions() -> dict[str, str]:
    return {"crucible": crucible_core.__version__} | {name: version(name) for name in _LIBRARIES}
