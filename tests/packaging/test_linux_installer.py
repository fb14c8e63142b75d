"""install.sh, in a bundle whose programs are stand-ins, with the desktop's real tools."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it installs on Linux")

ROOT = Path(__file__).parents[2]


@pytest.fixture
def bundle(tmp_path):
    folder = shutil.copytree(ROOT / "packaging/bundle/linux", tmp_path / "unpacked")
    shutil.copy(ROOT / "resources/icon.svg", folder / "crucible.svg")
    for name in ("crucible", "crucible-child", "crucible-desktop"):
        (folder / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def home(tmp_path):
    return tmp_path / "Zoë's home & more"


def install(bundle, home, *arguments):
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    command = [bundle / "install.sh", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_an_evidence_file_opens_in_the_installed_app(bundle, home):
    assert install(bundle, home).returncode == 0
    shutil.rmtree(bundle)
    data = home / ".local/share"
    entry = data / "applications/crucible.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert "application/x-crucible-evidence:*.crucible" in (data / "mime/globs2").read_text()
    handlers = (data / "applications/mimeinfo.cache").read_text()
    assert "application/x-crucible-evidence=crucible.desktop" in handlers
    command = shlex.split(entry.read_text("utf-8").partition("Exec=")[2])
    assert subprocess.check_output(command) == b"crucible-desktop %f\n"
    assert {each.name for each in (home / ".local/bin").iterdir()} == {
        "crucible",
        "crucible-desktop",
    }


def test_a_plain_path_is_not_quoted_since_xdg_open_would_not_find_it(bundle, tmp_path):
    install(bundle, tmp_path)
    entry = (tmp_path / ".local/share/applications/crucible.desktop").read_text()
    assert f"Exec={tmp_path}/.local/lib/crucible/crucible-desktop %f\n" in entry


def test_an_upgrade_leaves_nothing_of_the_old_app_and_removal_keeps_the_workspace(bundle, home):
    install(bundle, home)
    app, store = home / ".local/lib/crucible", home / ".local/share/crucible/crucible.db"
    store.parent.mkdir()
    store.touch()
    (app / "old-library").touch()
    assert install(bundle, home).returncode == 0
    assert not (app / "old-library").exists()
    assert install(app, home).returncode == 0
    assert install(app, home, "--remove").returncode == 0
    assert set(home.rglob("*crucible*")) == {store.parent, store}


def test_another_installations_command_is_left_alone(bundle, home):
    other = home / ".local/bin/crucible"
    other.parent.mkdir(parents=True)
    other.write_text("from pip")
    refused = install(bundle, home)
    assert refused.returncode == 2
    assert f"{other} belongs to another installation" in refused.stderr
    install(bundle, home, "--remove")
    assert other.read_text() == "from pip"
