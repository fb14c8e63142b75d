"""Choosing one of the workspace's runs."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QComboBox

from crucible_core.projections.runs import RunListing
from crucible_desktop.theme import COLOURS, colour, font

_STYLE = f"""
QComboBox {{
    background: {COLOURS["base"]}; color: {COLOURS["text"]}; padding: 5px 8px;
    border: 1px solid {COLOURS["muted"]}; border-radius: 5px;
}}
QComboBox:focus {{ border-color: {COLOURS["text"]}; }}
QComboBox::drop-down {{ border: none; width: 26px; }}
QComboBox QAbstractItemView {{
    background: {COLOURS["raised"]}; color: {COLOURS["text"]};
    selection-background-color: {COLOURS["primary"]}; selection-color: {COLOURS["base"]};
}}
"""


class RunPicker(QComboBox):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFont(font("code"))
        self.setStyleSheet(_STYLE)
        # A target's name can be of any length, and must not widen the page.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    @property
    def run(self) -> str:
        return str(self.currentData())

    def show_runs(self, runs: Sequence[RunListing], chosen: RunListing) -> None:
        self.clear()
        for each in reversed(runs):
            self.addItem(f"{each.run} · {each.outcome or 'no outcome'} · {each.target}", each.run)
        self.setCurrentIndex(self.findData(chosen.run))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # A styled box loses Fusion's arrow.
        tip = QPoint(self.width() - 15, self.height() // 2 + 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour("secondary"), 1.5))
            painter.drawPolyline([tip + QPoint(-4, -4), tip, tip + QPoint(4, -4)])
