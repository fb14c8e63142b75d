"""The workspace's halts, to choose one from."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from crucible_core.policy.halts import Halt
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.layout import SPARE, column, row, rule
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.repeater import Repeater
from crucible_desktop.widgets.text import Badge, Elided


class _Line(QWidget):
    def __init__(self, choose: Callable[[str], None]) -> None:
        super().__init__()
        self.button, self.state = Button("", "filter"), Badge()
        self.button.clicked.connect(lambda: choose(self.button.text()))
        self.target = Elided(face="code", tone="secondary")
        self.setLayout(column(rule(), row(self.button, SPARE, self.state), self.target, gap=6))


class HaltList(Panel):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("In this workspace")
        self._lines = Repeater(lambda: _Line(self.chosen.emit), gap=8)
        self.add(self._lines)

    def show_halts(self, halts: Sequence[Halt], shown: Halt) -> None:
        for line, halt in self._lines.lines_for(halts):
            line.button.setText(halt.raised.halt)
            line.button.setChecked(halt is shown)
            line.state.say(*(("OPEN", "fail") if halt.is_open else ("LIFTED", "pass")))
            line.target.say(halt.raised.target)
