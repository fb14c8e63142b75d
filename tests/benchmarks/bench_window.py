"""How long the window and `crucible --help` take to start.

The window is watched from outside: the clock runs from the start of the process until the first
screen's main button is in the frame buffer of an X server (Xvfb).
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "packaging"))
from virtual_screen import virtual_screen  # noqa: E402

SCRIPTS = Path(sys.executable).parent
REPEATS = 5
PATIENCE_SECONDS = 60
BUTTON_PIXELS = 90


def timed(command, is_up=None, **environment):
    """Seconds on the clock and of CPU, children included, until it is up or else has ended."""
    start = time.perf_counter()
    child = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    if is_up:
        while not is_up():
            if child.poll() is not None or time.perf_counter() - start > PATIENCE_SECONDS:
                child.kill()
                sys.exit("The window did not come up.")
            time.sleep(0.02)
        child.kill()
    usage = os.wait4(child.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def window(folder, workspace):
    primary = json.loads((ROOT / "resources" / "theme.json").read_text())["primary"]
    with virtual_screen(folder) as screen:
        return timed(
            [SCRIPTS / "crucible-desktop", "--workspace", workspace],
            lambda: screen.has_stripe(primary, BUTTON_PIXELS),
            DISPLAY=screen.display,
            QT_QPA_PLATFORM="xcb",
            XDG_CONFIG_HOME=str(folder),
        )


def report(what, target, measure):
    clock, cpu = zip(*(measure() for _ in range(REPEATS)), strict=True)
    print(
        f"{what}: {median(clock):.2f} s (median of {REPEATS}; {min(clock):.2f} to {max(clock):.2f}"
        f"), {median(cpu):.2f} s of CPU. Target: {target} s."
    )


def main():
    for package in ("crucible_core", "crucible_desktop"):
        compileall.compile_dir(ROOT / package, quiet=1)
    report("crucible --help", 0.3, lambda: timed([SCRIPTS / "crucible", "--help"]))
    if not shutil.which("Xvfb"):
        sys.exit("The window's part needs Xvfb.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("The window, first start", 1.5, lambda: window(folder, folder / "new"))
        demo = [SCRIPTS / "crucible", "demo", "--workspace", folder / "used"]
        subprocess.run(demo, capture_output=True, check=False)
        report("The window, after the demo", 1.5, lambda: window(folder, folder / "used"))


if __name__ == "__main__":
    main()
