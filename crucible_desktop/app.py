"""`crucible-desktop`. Qt is imported only once it is known to work."""

import argparse
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from crucible_core.children import module_command
from crucible_core.errors import CrucibleError
from crucible_desktop.display import display_problem


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="crucible-desktop", description="Open Crucible's window.")
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="evidence to verify")
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="where runs are kept")
    parser.add_argument("--demo", action="store_true", help="start the synthetic demo's review")
    parser.add_argument("--run", metavar="RUN", help="open on a run: its id, a prefix, or last")
    options = parser.parse_args(arguments)

    problem = display_problem()
    if problem is None:
        return _open_window(options.workspace, options.file, options.run, demo=options.demo)
    print(f"The window cannot open: {problem}.", file=sys.stderr)
    if options.demo:
        return _demo_in_terminal(options.workspace)
    command = "`crucible verify FILE`" if options.file else "The `crucible` command"
    print(f"{command} does the same work in a terminal.", file=sys.stderr)
    return CrucibleError.exit_status


def _demo_in_terminal(workspace: Path | None) -> int:
    print("Running the demo in the terminal instead.", file=sys.stderr, flush=True)
    command = [*module_command("crucible_core.cli", "demo")]
    if workspace:
        command += ["--workspace", str(workspace)]
    with subprocess.Popen(command) as demo:
        try:
            return demo.wait()
        except KeyboardInterrupt:
            # The child had the same Ctrl-C, and is recording its stop.
            return demo.wait()


def _open_window(
    workspace: Path | None, evidence: Path | None, run: str | None, *, demo: bool
) -> int:
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from crucible_core.commands.workspace import Workspace
    from crucible_desktop.theme import apply_theme
    from crucible_desktop.window import MainWindow

    app = QApplication(sys.argv[:1])
    app.setApplicationName("Crucible")
    apply_theme(app)
    window = MainWindow(Workspace(workspace))
    # Ctrl-C in the terminal leaves without asking, but still lets the run record its stop.
    signal.signal(signal.SIGINT, lambda *_: app.exit())
    # Python hears a signal only while it runs, which an idle window would not let it do.
    heartbeat = QTimer(app, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    app.aboutToQuit.connect(window.shut_down)
    window.show()
    if run:
        window.runs.open_run_named(run)
    if demo:
        window.runs.start_demo()
    if evidence:
        window.verify(evidence)
    return app.exec()


if __name__ == "__main__":
    sys.exit(main())
