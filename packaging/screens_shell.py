"""Screens of the launcher, the editor, halts, the catalog, claims and the window's own dialogs."""

from PySide6.QtWidgets import QWidget
from stage import Stage, fill, finish, pause, press

from crucible_core.commands.demo import write_demo
from crucible_desktop.consent import ConsentDialog
from crucible_desktop.editor.view import STEPS


def first_run(stage: Stage) -> QWidget:
    return stage.window(stage.empty())


def launcher(stage: Stage) -> QWidget:
    return stage.window(stage.certified())


def blocked(stage: Stage) -> QWidget:
    return stage.window(stage.halted(), "Try the demo")


def consent(stage: Stage) -> QWidget:
    window = stage.window(stage.empty())
    ConsentDialog(window, lambda: None).open()
    return window


def _editing(stage: Stage, step: int) -> QWidget:
    workspace = stage.empty()
    files = write_demo(workspace)
    window = stage.window(workspace, "Spec editor")
    for name, path in (("Spec", files.spec), ("Model", files.model), ("Data", files.data)):
        fill(window, f"{name} file", path)
    finish(window)
    press(window, STEPS[step])
    return window


def editor_empty(stage: Stage) -> QWidget:
    return stage.window(stage.empty(), "Spec editor")


def editor_files(stage: Stage) -> QWidget:
    return _editing(stage, 0)


def editor(stage: Stage) -> QWidget:
    return _editing(stage, 1)


def editor_rules(stage: Stage) -> QWidget:
    return _editing(stage, 2)


def editor_preview(stage: Stage) -> QWidget:
    return _editing(stage, 3)


def halts_empty(stage: Stage) -> QWidget:
    return stage.window(stage.empty(), "Halts")


def halt_open(stage: Stage) -> QWidget:
    return stage.window(stage.halted(), "Halts")


def halt_policy(stage: Stage) -> QWidget:
    return stage.window(stage.halted(), "Halts", "Halt policy")


def override(stage: Stage) -> QWidget:
    return stage.window(stage.halted(), "Halts", "Override…")


def blue_loop(stage: Stage) -> QWidget:
    window = halt_open(stage)
    press(window, "Run the blue loop", wait=False)
    pause(3000)
    return window


def halt_lifted(stage: Stage) -> QWidget:
    return stage.window(stage.lifted(), "Halts")


def catalog_empty(stage: Stage) -> QWidget:
    return stage.window(stage.empty(), "Catalog")


def catalog(stage: Stage) -> QWidget:
    return stage.window(stage.certified(), "Catalog")


def compare_empty(stage: Stage) -> QWidget:
    return stage.window(stage.empty(), "Compare")


def compare(stage: Stage) -> QWidget:
    return stage.window(stage.certified(), "Compare")


def language_model(stage: Stage) -> QWidget:
    return stage.window(stage.empty(), "Settings", "Language model")


SCREENS = (
    first_run,
    launcher,
    blocked,
    consent,
    editor_empty,
    editor_files,
    editor,
    editor_rules,
    editor_preview,
    halts_empty,
    halt_open,
    halt_policy,
    override,
    blue_loop,
    halt_lifted,
    catalog_empty,
    catalog,
    compare_empty,
    compare,
    language_model,
)
