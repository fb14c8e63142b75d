from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.evidence_files import export


@dataclass(frozen=True)
class Exports:
    workspace: Path
    whole: Path
    bare: Path
    """Without inputs."""


def exports_of(run, folder):
    workspace = run.copy_workspace(folder / "workspace")
    whole = export(workspace, folder / "whole.crucible", "--with-inputs")
    return Exports(workspace, whole, export(workspace, folder / "bare.crucible"))


@pytest.fixture(scope="session")
def halted(halted_run, tmp_path_factory):
    return exports_of(halted_run, tmp_path_factory.mktemp("exports"))


@pytest.fixture(scope="session")
def certified(certified_run, tmp_path_factory):
    return exports_of(certified_run, tmp_path_factory.mktemp("exports"))


@pytest.fixture(scope="session")
def phishing(phishing_run, tmp_path_factory):
    return exports_of(phishing_run, tmp_path_factory.mktemp("exports"))
