import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tests import cases
from tests.command_line import review

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# No test, and no process that one starts, may reach the keys of whoever runs it.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
os.environ.pop("CRUCIBLE_KEY_PASSPHRASE", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass(frozen=True)
class FinishedRun:
    files: cases.CaseFiles
    workspace: Path
    status: int
    summary: dict

    def copy_workspace(self, folder):
        return Path(shutil.copytree(self.workspace, folder))


def finish(files, folder, rounds):
    result = review(files, folder / "workspace", rounds=rounds)
    return FinishedRun(files, folder / "workspace", result.status, result.json)


@pytest.fixture(autouse=True, scope="session")
def _own_data_folder(tmp_path_factory):
    """No test may touch the workspace or settings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def halted_run(tmp_path_factory):
    """Shared, so copy its workspace before changing it."""
    folder = tmp_path_factory.mktemp("halted")
    return finish(cases.weak_case(folder), folder, rounds=8)


@pytest.fixture(scope="session")
def certified_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certified")
    return finish(cases.sturdy_case(folder), folder, rounds=3)


@pytest.fixture(scope="session")
def phishing_run(tmp_path_factory):
    if not cases.PHISHING.is_dir():
        pytest.skip("../shared/phishing is absent")
    return finish(cases.phishing(), tmp_path_factory.mktemp("phishing"), rounds=48)
