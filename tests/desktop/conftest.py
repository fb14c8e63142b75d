import os

import pytest

from crucible_desktop.theme import apply_theme

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session", autouse=True)
def theme(qapp):
    apply_theme(qapp)
