import compileall
import os
import shutil
import subprocess
import sys

import pytest

from tests.claims.client import Server, launch_command
from tests.claims.samples import ROOT, measured, packet, save, thesis


@pytest.fixture(scope="session")
def plugin_as_built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built plugin")
    subprocess.run([sys.executable, "-S", ROOT / "packaging/dev.py", "plugin", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def plugin(plugin_as_built, tmp_path_factory):
    """A copy with bytecode, or each of some forty starts would compile it anew."""
    folder = shutil.copytree(plugin_as_built, tmp_path_factory.mktemp("compiled") / "the plugin")
    assert compileall.compile_dir(folder, quiet=1)
    return folder


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    save(
        folder, thesis=thesis("tells"), measurements=measured(tells=1), packet=packet(), criteria={}
    )
    return folder


@pytest.fixture
def start(plugin, workspace, tmp_path):
    """Starts a server whose home, temporary and working folders are all in `tmp_path`."""
    servers = []
    for name in ("home", "temp"):
        (tmp_path / name).mkdir()

    def start(command=None, wrap=list, folder=workspace, **variables):
        own = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temp")}
        arguments = wrap(launch_command(plugin, folder, command))
        servers.append(Server(arguments, cwd=own["HOME"], env=os.environ | own | variables))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture(scope="module")
def server(plugin, tmp_path_factory):
    """With the defaults, shared by the tests of a file. `server.folder` is its workspace."""
    folder = tmp_path_factory.mktemp("served") / "workspace"
    folder.mkdir()
    save(folder, thesis=thesis("fast"), measurements=measured(fast=1))
    server = Server(launch_command(plugin, folder), cwd=folder.parent)
    server.folder = folder
    yield server
    server.close()
