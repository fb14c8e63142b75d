"""The checkout's own virtual environment, `.venv`."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

from console import SetupFailed, say, succeeds


class Environment:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = root / ".venv"
        self._programs = self._folder / ("Scripts" if os.name == "nt" else "bin")
        self._receipt = self._folder / "crucible-installed"
        self._pip = (str(self._program("python")), "-m", "pip", "--disable-pip-version-check")

    def prepare(self, dev: bool) -> None:
        """Install the project, unless this very pyproject.toml is installed already."""
        self._create_if_absent()
        installed = self._receipt.read_text(encoding="utf-8") if self._receipt.exists() else ""
        if installed in (self._receipt_text(dev), self._receipt_text(dev=True)):
            return
        say("Installing Crucible and its libraries into .venv. The first time takes a few minutes.")
        self._receipt.unlink(missing_ok=True)
        project = ("--editable", f"{self._root}{'[dev]' if dev else ''}")
        if not ((dev and self._install_with_uv(*project)) or self._install_with_pip(*project)):
            raise SetupFailed(
                "pip failed, and says why above. Check the network and the free disk space, then "
                f"try again. If it fails again, delete {self._folder} to start afresh."
            )
        self._receipt.write_text(self._receipt_text(dev), encoding="utf-8")

    def tool(self, name: str) -> Path:
        """A program from the package of the same name, with nothing of the project beside it."""
        if not self._program(name).exists():
            self._create_if_absent()
            if not self._install_with_pip("--quiet", name):
                raise SetupFailed(f"pip could not install {name}, and says why above.")
        return self._program(name)

    def run(self, program: str, *arguments: str, folder: Path | None = None) -> int:
        """Run one of the environment's programs, and give its exit status."""
        path = os.pathsep.join([str(self._programs), *os.get_exec_path()])
        try:
            process = subprocess.Popen(
                [str(self._program(program)), *arguments],
                cwd=folder,
                env={**os.environ, "PATH": path, "VIRTUAL_ENV": str(self._folder)},
            )
        except OSError as error:
            raise SetupFailed(
                f"Cannot start {program} ({error.strerror}). Delete {self._folder} and try again."
            ) from error
        try:
            return process.wait()
        except KeyboardInterrupt:
            # The program heard Ctrl-C too, and needs a moment to record that its run stopped.
            process.wait()
            raise

    def _install_with_pip(self, *arguments: str) -> bool:
        return succeeds(*self._pip, "install", *arguments)

    def _install_with_uv(self, *arguments: str) -> bool:
        """It is minutes faster, but reads none of pip's settings and would bypass a mirror."""
        settings = subprocess.run([*self._pip, "config", "list"], capture_output=True, check=False)
        if re.search(rb"\.(index-url|no-index|proxy)=", settings.stdout):
            return False
        # Quiet, so that a question from sudo stays in view.
        install = ("pip", "install", "--quiet", "--compile-bytecode", "--python", str(self._folder))
        return succeeds(str(self.tool("uv")), *install, *arguments)

    def _create_if_absent(self) -> None:
        if self._program("python").exists() and self._program("pip").exists():
            return
        if not all(map(importlib.util.find_spec, ("venv", "ensurepip"))):
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            raise SetupFailed(
                "This Python cannot make a virtual environment: it lacks venv or ensurepip. On "
                f"Debian or Ubuntu, run `sudo apt-get install python{version}-venv`; elsewhere, "
                "install a complete Python from python.org. Then try again."
            )
        say(f"Creating {self._folder}")
        if not succeeds(sys.executable, "-m", "venv", str(self._folder)):
            raise SetupFailed(f"Could not create {self._folder}. Check that you may write there.")
        self._receipt.unlink(missing_ok=True)

    def _program(self, name: str) -> Path:
        return self._programs / (f"{name}.exe" if os.name == "nt" else name)

    def _receipt_text(self, dev: bool) -> str:
        # An editable install points at its checkout, so a checkout that has moved needs another.
        recipe = os.fsencode(self._root) + (self._root / "pyproject.toml").read_bytes()
        return f"{hashlib.sha256(recipe).hexdigest()} {'dev' if dev else 'app'}\n"
