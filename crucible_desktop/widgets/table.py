"""Columns of text that wraps, so that nothing is cut off or scrolls sideways."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from crucible_desktop.theme import Face, Tone, font
from crucible_desktop.widgets.layout import column, row, rule
from crucible_desktop.widgets.repeater import Repeater
from crucible_desktop.widgets.text import Paragraph


class Cell(NamedTuple):
    text: str
    face: Face = "small"
    tone: Tone = "text"


class _NarrowParagraph(Paragraph):
    unbroken = re.compile(r"[^ \n/]{24}(?=[^ \n/])")


class _Line(QWidget):
    def __init__(self, widths: Sequence[int], *, ruled: bool = True) -> None:
        super().__init__()
        self._cells = [_NarrowParagraph() for _ in widths]
        cells = row(*zip(self._cells, widths, strict=True), gap=12)
        self.setLayout(column(rule(), cells, gap=6) if ruled else cells)

    def show_cells(self, cells: Sequence[Cell]) -> None:
        for label, cell in zip(self._cells, cells, strict=True):
            label.setFont(font(cell.face))
            label.say(cell.text, cell.tone)


class Table(QWidget):
    def __init__(self, name: str, *columns: tuple[str, int]) -> None:
        """Each column is a title and its share of the width."""
        super().__init__()
        self.setAccessibleName(name)
        widths = [width for _, width in columns]
        titles = _Line(widths, ruled=False)
        titles.show_cells([Cell(title, tone="secondary") for title, _ in columns])
        self._lines = Repeater(lambda: _Line(widths))
        self.setLayout(column(titles, self._lines, gap=6))
        self.setContentsMargins(0, 6, 0, 0)

    def show_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        self.setVisible(bool(rows))
        for line, cells in self._lines.lines_for(rows):
            line.show_cells(cells)
