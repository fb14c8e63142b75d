"""Make docs/images/*.png from a real review of the demo.

    python packaging/screenshots.py [--out DIR]

It needs no display. Set QT_QPA_PLATFORM to draw on a real one.
"""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from crucible_core.commands.runs import Feed, list_runs
from crucible_core.commands.workspace import Workspace
from crucible_core.events.run import SelfTested
from crucible_core.projections.live import LiveFold, LiveRun
from crucible_desktop.theme import apply_theme
from crucible_desktop.window import MainWindow

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the screenshots of the docs.")
    parser.add_argument("--out", type=Path, default=IMAGES, metavar="DIR")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_SCALE_FACTOR", "1.5")
    # The header names the operator, who would otherwise be whoever ran this.
    os.environ["LOGNAME"] = "demo"
    apply_theme(QApplication([]))
    with tempfile.TemporaryDirectory() as folder:
        photograph_demo(Workspace(Path(folder) / "demo"), out)


def photograph_demo(workspace: Workspace, out: Path) -> None:
    window = MainWindow(workspace)
    window.show()
    page = window.runs
    review = QEventLoop()
    page.idle.connect(review.quit)
    page.start_demo()
    review.exec()
    runs = list_runs(workspace)
    if not runs or runs[0].outcome != "halted":
        raise SystemExit("The demo did not halt. `crucible demo` says why.")
    run = runs[0].run

    page.open_run(run)
    save(window, (1440, 1080), out / "halted.png")
    # A live moment cannot be caught twice, so it is drawn again from the stored events.
    page.view.show_run(just_before_the_halting_round(workspace, run))
    page.view.header.cancel_button.show()
    save(window, (1440, 1010), out / "live-run.png")
    page.show_launcher()
    save(window, (1200, 720), out / "launcher.png")
    window.close()


def just_before_the_halting_round(workspace: Workspace, run: str) -> LiveRun:
    with closing(Feed(workspace, run)) as feed:
        events = feed.poll()
    last_quick_test = [event for event in events if isinstance(event.decision, SelfTested)][-1]
    fold = LiveFold(run)
    fold.take(event for event in events if event.seq < last_quick_test.seq)
    state = fold.state(writer_alive=True)
    if state is None:
        raise SystemExit(f"{run} has no opening event.")
    return state


def save(window: MainWindow, size: tuple[int, int], path: Path) -> None:
    window.setFixedSize(*size)
    layout = QEventLoop()
    QTimer.singleShot(300, layout.quit)
    layout.exec()
    if not window.grab().save(str(path)):
        raise SystemExit(f"{path} could not be written.")
    print(path)


if __name__ == "__main__":
    main()
