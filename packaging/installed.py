"""One installation of Crucible, used as a new user would: in an empty home, with no checkout."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from console import say
from virtual_screen import Screen, virtual_screen

HALTED = 3
PATIENCE_SECONDS = 180
_BANNER_PIXELS = 20_000
_THEME = Path(__file__).resolve().parent.parent / "resources" / "theme.json"


class CheckFailed(Exception):
    pass


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise CheckFailed(complaint)


class Installed:
    def __init__(self, name: str, home: Path, programs: Path, wrapper: Sequence[str] = ()) -> None:
        home.mkdir(exist_ok=True)
        self.name, self.home, self._wrapper = name, home, wrapper
        self._environment = {
            "HOME": str(home),
            "PATH": f"{programs}:{os.defpath}",
            "LANG": "C.UTF-8",
            "CRUCIBLE_KEY_PASSPHRASE": "for this check alone",
        }

    def run(self, *command: str | Path, statuses: Sequence[int] = (0,)) -> str:
        words = " ".join(map(str, command))
        say(f"{self.name}: {words}")
        process = self._start(command, {})
        out, errors = process.communicate()
        expect(
            process.returncode in statuses and "Traceback" not in errors,
            f"{self.name}: `{words}` ended with status {process.returncode}.\n{out}{errors}",
        )
        return out

    def ask(self, *arguments: str | Path, statuses: Sequence[int] = (0,)) -> Any:
        return json.loads(self.run("crucible", *arguments, "--json", statuses=statuses))

    def run_demo(self) -> None:
        # The demo's model has a planted weakness.
        summary = self.ask("demo", statuses=[HALTED])
        say(f"{self.name}: {summary['outcome']}, decisions {summary['decisions']}")

    def open_window(self, screenshot: Path) -> None:
        """It must draw the demo's halt, and leave quietly at Ctrl-C."""
        say(f"{self.name}: crucible-desktop --run last")
        with virtual_screen(self.home) as screen:
            window = self._start(["crucible-desktop", "--run", "last"], {"DISPLAY": screen.display})
            try:
                is_drawn = _shows_a_halt(screen, window)
                screen.save(screenshot)
                if window.poll() is None:
                    os.killpg(window.pid, signal.SIGINT)
                _, errors = window.communicate(timeout=PATIENCE_SECONDS)
            finally:
                window.kill()
        expect(
            is_drawn and window.returncode == 0 and "Traceback" not in errors,
            f"{self.name}: the window showed {screenshot} and ended with status "
            f"{window.returncode}.\n{errors}",
        )

    def export(self, out: Path) -> Path:
        self.run("crucible", "key", "new", "--name", "Install check", "--key", "key.pem")
        self.run("crucible", "export", "last", "--out", out, "--with-inputs", "--key", "key.pem")
        return out

    def reproduce(self, evidence: Path) -> None:
        checks = self.ask("verify", evidence)["checks"]
        verdicts = [check["verdict"] for check in checks.values()]
        expect(verdicts == ["MATCH"] * 4, f"{self.name}: {evidence.name} gave {checks}.")
        say(f"{self.name}: {' '.join(verdicts)}")

    def _start(self, command: Sequence[str | Path], more: dict[str, str]) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self._wrapper, *command],
            cwd=self.home,
            env={**self._environment, **more},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session="DISPLAY" in more,
        )


def _shows_a_halt(screen: Screen, window: subprocess.Popen[str]) -> bool:
    colour = json.loads(_THEME.read_text(encoding="utf-8"))["halt"]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while window.poll() is None and time.monotonic() < deadline:
        is_drawn = screen.pixels_of(colour) > _BANNER_PIXELS
        # The other panels follow the banner.
        time.sleep(2)
        if is_drawn:
            return True
    return False


def without_python(shared: Path) -> list[str]:
    """A wrapper that shows a program the system, less its Pythons, and one folder besides."""
    # Ctrl-C must end the program, not bubblewrap before it.
    words = ["env", "--ignore-signal=INT", "bwrap", "--die-with-parent", "--unshare-net"]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/sys", "/tmp/.X11-unix"):
        words += ["--ro-bind-try", folder, folder]
    for root in map(Path, ("/usr", "/")):
        patterns = ("bin/python*", "lib*/python*", "lib*/libpython*", "lib/*/libpython*", "local")
        for path in (each for pattern in patterns for each in root.glob(pattern)):
            if not path.is_symlink():
                cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
                words += [*cover, str(path)]
    return [*words, "--bind", str(shared), str(shared), "--", "env", "--default-signal=INT"]
