"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from crucible_desktop.help import AboutDialog, ShortcutsDialog
from crucible_desktop.pages import PAGES
from crucible_desktop.preferences import Kind, Recent

if TYPE_CHECKING:
    from crucible_desktop.window import MainWindow

KINDS: dict[Kind, str] = {
    "evidence": "Verify",
    "review": "Review",
    "claims": "Claims",
    "workspace": "Workspace",
}
MOST_CHARACTERS = 64


def add_menus(window: "MainWindow") -> None:
    file, go, help_ = map(window.menuBar().addMenu, ("&File", "&Go", "&Help"))
    _add(file, "&New review", window.new_review, "Ctrl+N")
    _add(file, "Spec &editor", window.edit_spec, "Ctrl+E")
    _add(file, "Try the &demo", window.try_demo)
    file.addSeparator()
    _add(file, "&Verify a file…", window.choose_evidence, "Ctrl+O")
    _add(file, "Open a &workspace…", window.choose_workspace, "Ctrl+Shift+O")
    recent = file.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
    for number, title in enumerate(PAGES, start=1):
        _add(go, title, partial(window.turn_to, title), f"Ctrl+{number}")
    _add(help_, "&Keyboard shortcuts", lambda: ShortcutsDialog(window).open(), "F1")
    about = _add(help_, "&About Crucible", lambda: AboutDialog(window, window.workspace).open())
    about.setMenuRole(QAction.MenuRole.AboutRole)


def _add(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    # macOS would move any action with "Settings" in its text to the application's menu.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: act())
    return action


def _list_recent(window: "MainWindow", menu: QMenu) -> None:
    menu.clear()
    recent = window.preferences.recent
    for each in recent:
        _add(menu, _title(each), partial(window.open_recent, each))
    menu.addSeparator()
    _add(menu, "Clear this list", window.preferences.forget_recent).setEnabled(bool(recent))


def _title(recent: Recent) -> str:
    path = " ".join(str(recent.paths[0]).split())
    shown = path if len(path) <= MOST_CHARACTERS else f"…{path[-MOST_CHARACTERS:]}"
    return f"{KINDS[recent.kind]}: {shown.replace('&', '&&')}"
