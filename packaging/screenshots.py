"""Make docs/images/*.png from a real review of the demo.

    python packaging/screenshots.py [--out DIR] [--all]

`--all` adds the screens that no page of the docs shows, for a look at the design.
It needs no display. Set QT_QPA_PLATFORM to draw on a real one.
"""

import argparse
import os
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QPushButton, QWidget

from crucible_core.commands.demo import write_demo
from crucible_core.commands.exporting import export_evidence
from crucible_core.commands.halts import record_override
from crucible_core.commands.identity import create_identity, signing_identity, trust
from crucible_core.commands.runs import Feed, list_runs
from crucible_core.commands.workspace import Workspace
from crucible_core.events.run import SelfTested
from crucible_core.evidence import members
from crucible_core.evidence.certificates import pem_of
from crucible_core.evidence.identity import new_identity
from crucible_core.projections.live import LiveFold, LiveRun
from crucible_desktop.consent import ConsentDialog
from crucible_desktop.editor.view import STEPS
from crucible_desktop.job import Job
from crucible_desktop.theme import apply_theme
from crucible_desktop.window import SMALLEST, MainWindow

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
PASSPHRASE = "for a key that is thrown away"


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the screenshots of the docs.")
    parser.add_argument("--out", type=Path, default=IMAGES, metavar="DIR")
    parser.add_argument("--all", action="store_true", help="also screens that the docs omit")
    options = parser.parse_args()
    out = options.out
    out.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_SCALE_FACTOR", "1.5")
    # The header names the operator, who would otherwise be whoever ran this.
    os.environ["LOGNAME"] = "demo"
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    apply_theme(QApplication([]))
    with tempfile.TemporaryDirectory() as folder:
        reviewer, auditor = (Workspace(Path(folder) / name) for name in ("demo", "audit"))
        spare = out if options.all else Path(folder)
        run = photograph_demo(reviewer, out, spare)
        photograph_editor(reviewer, out, spare)
        photograph_signing(reviewer, run, spare)
        photograph_verification(auditor, hand_over(reviewer, run), out, spare)
        photograph_way_back(reviewer, run, out, spare)


def photograph_demo(workspace: Workspace, out: Path, spare: Path) -> str:
    window = MainWindow(workspace)
    window.show()
    page = window.runs
    review = QEventLoop()
    page.job.idle.connect(review.quit)
    page.start_demo()
    review.exec()
    runs = list_runs(workspace)
    if not runs or runs[0].outcome != "halted":
        raise SystemExit("The demo did not halt. `crucible demo` says why.")
    run = runs[0].run

    page.open_run(run)
    save(window, (1440, 1080), out / "halted.png")
    press(window, "Inspect")
    save(window, SMALLEST, spare / "inspect.png")
    press(window, "Close")
    # A live moment cannot be caught twice, so it is drawn again from the stored events.
    page.view.show_run(just_before_the_halting_round(workspace, run))
    page.view.header.cancel_button.show()
    save(window, (1440, 1010), spare / "live-run.png")
    page.show_launcher()
    save(window, (1200, 720), out / "launcher.png")
    window.close()
    return run


def photograph_editor(workspace: Workspace, out: Path, spare: Path) -> None:
    window = MainWindow(workspace)
    window.show()
    files = write_demo(workspace)
    press(window, "Spec editor")
    save(window, SMALLEST, spare / "editor-empty.png")
    window.runs.editor.take_files(None, files.model, files.data)
    finish(window)
    save(window, SMALLEST, spare / "editor-files.png")
    window.runs.editor.take_files(files.spec, None, None)
    finish(window)
    for step, folder, name in zip(
        STEPS[1:], (out, spare, spare), ("", "-rules", "-preview"), strict=True
    ):
        press(window, step)
        save(window, SMALLEST, folder / f"editor{name}.png")
    question = ConsentDialog(window, lambda: None)
    question.open()
    save(question, None, spare / "consent.png")
    question.reject()
    window.close()


def photograph_way_back(workspace: Workspace, run: str, out: Path, spare: Path) -> None:
    window = MainWindow(workspace)
    window.show()
    press(window, "Try the demo")
    save(window, SMALLEST, out / "blocked.png")
    press(window, "Go to the halt")
    save(window, SMALLEST, spare / "halt-open.png")
    press(window, "Halt policy")
    save(window, SMALLEST, out / "halt-policy.png")
    press(window, "Close")
    photograph_dialog(window, "Override…", spare / "override.png")
    record_override(workspace, run, "Head of model risk", "To measure a narrower set of moves.")
    press(window, "Run the blue loop", wait=False)
    pause(5000)
    save(window, SMALLEST, spare / "blue-loop.png")
    finish(window)
    save(window, (1100, 1160), out / "halt-lifted.png")
    for field in window.halts.findChildren(QLineEdit):
        if field.accessibleName() == "Rounds":
            field.setText("3")
    press(window, "Start the new run")
    save(window, (1100, 1300), spare / "certified-after-patch.png")
    for title in ("Catalog", "Compare"):
        press(window, title)
        save(window, (1100, 720), out / f"{title.lower()}.png")
    window.close()


def photograph_signing(workspace: Workspace, run: str, out: Path) -> None:
    window = MainWindow(workspace)
    window.show()
    window.runs.open_run(run)
    photograph_dialog(window, "Export evidence…", out / "export.png")
    create_identity(workspace, "Reviewer", workspace.path / "key.pem", lambda _: PASSPHRASE)
    photograph_dialog(window, "Report…", out / "report.png")
    colleague = workspace.path / "colleague.pem"
    colleague.write_bytes(pem_of(new_identity("Model Risk").certificate))
    trust(workspace, colleague)
    press(window, "Settings")
    save(window, SMALLEST, out / "settings.png")
    photograph_dialog(window, "Import PKCS#12…", out / "import.png")
    press(window, "Language model")
    save(window, SMALLEST, out / "language-model.png")
    window.close()


def hand_over(workspace: Workspace, run: str) -> tuple[Path, Path, Path]:
    """The run's evidence with its inputs, without them, and altered."""
    identity = signing_identity(workspace, None, lambda _: PASSPHRASE)
    whole, bare, altered = (
        workspace.path.parent / f"{name}.crucible" for name in ("card-fraud", "no-rows", "altered")
    )
    export_evidence(workspace, run, whole, identity, with_inputs=True)
    export_evidence(workspace, run, bare, identity, with_inputs=False)
    with zipfile.ZipFile(bare) as source, zipfile.ZipFile(altered, "w") as copy:
        for member in source.infolist():
            content = source.read(member)
            if member.filename == members.EVENTS:
                content = content.replace(b'"halted"', b'"certified"')
            copy.writestr(member, content)
    return whole, bare, altered


def photograph_verification(
    workspace: Workspace, files: tuple[Path, Path, Path], out: Path, spare: Path
) -> None:
    whole, bare, altered = files
    window = MainWindow(workspace)
    window.show()
    press(window, "Verify")
    save(window, SMALLEST, spare / "verify-empty.png")
    for file in (bare, altered):
        window.verify(file)
        finish(window)
        save(window, SMALLEST, spare / f"verify-{file.stem}.png")
    window.verify(whole)
    save(window, SMALLEST, spare / "verify-under-way.png")
    finish(window)
    save(window, (1100, 640), out / "verify.png")
    press(window, "Open the run")
    save(window, SMALLEST, spare / "run-from-file.png")
    window.close()


def photograph_dialog(window: MainWindow, button: str, path: Path) -> None:
    press(window, button)
    dialog = next(each for each in window.findChildren(QDialog) if each.isVisible())
    save(dialog, None, path)
    dialog.reject()


def press(window: MainWindow, text: str, *, wait: bool = True) -> None:
    buttons = window.findChildren(QPushButton)
    next(each for each in buttons if each.isVisible() and each.text() == text).click()
    if wait:
        finish(window)


def finish(window: MainWindow) -> None:
    while any(job.is_busy for job in window.findChildren(Job)):
        pause(50)


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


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


def save(window: QWidget, size: tuple[int, int] | None, path: Path) -> None:
    if size:
        window.setFixedSize(*size)
    pause(300)
    if not window.grab().save(str(path)):
        raise SystemExit(f"{path} could not be written.")


if __name__ == "__main__":
    main()
