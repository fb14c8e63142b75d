"""The bar of pages along the top of the window."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel

from crucible_desktop.theme import icon
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.layout import SPARE, row
from crucible_desktop.widgets.text import Elided, Text, plain_tooltip


class Navigation(QFrame):
    chosen = Signal(int)

    def __init__(self, workspace_name: str, workspace_path: str) -> None:
        super().__init__()
        self.setObjectName("navigation")
        logo = QLabel()
        logo.setPixmap(icon().pixmap(24, 24))
        self._tabs = row(gap=0, margins=(16, 0))
        self._group = QButtonGroup(self)
        self._group.idClicked.connect(self.chosen)
        workspace = Elided(f"Workspace: {workspace_name}", "small", "muted")
        workspace.setToolTip(plain_tooltip(workspace_path))
        name = Text("Crucible", "heading")
        self.setLayout(row(logo, name, self._tabs, SPARE, workspace, margins=(16, 0)))

    def mark(self, place: int) -> None:
        self._group.button(place).setChecked(True)

    def add_tab(self, title: str) -> None:
        place = len(self._group.buttons())
        tab = Button(title, "tab")
        tab.setChecked(place == 0)
        self._group.addButton(tab, place)
        self._tabs.addWidget(tab)
