"""One part of an inspection: named facts, then long texts exactly as they were recorded."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from crucible_core.commands.inspection_wording import Section
from crucible_desktop.theme import font
from crucible_desktop.widgets.layout import column, row
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.repeater import Repeater
from crucible_desktop.widgets.text import Paragraph, Text

NAME_WIDTH = 116
MOST_LINES = 12


class _Fact(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.value = Paragraph(face="small"), Paragraph(face="code", tone="text")
        self.name.setFixedWidth(NAME_WIDTH)
        self.setLayout(row(self.name, (self.value, 1)))


class _Verbatim(QPlainTextEdit):
    """As tall as its text, until that is long enough to scroll."""

    def __init__(self) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setFont(font("code"))
        self.setTabChangesFocus(True)
        self.textChanged.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        metrics, wrapping = (
            self.fontMetrics(),
            Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextWrapAnywhere,
        )
        room = self.rect().adjusted(0, 0, -40, 0)
        needed = metrics.boundingRect(room, wrapping, self.toPlainText()[:2000]).height()
        self.setFixedHeight(min(needed, MOST_LINES * metrics.lineSpacing()) + 22)


class _Text(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.text = Text(face="small", tone="secondary"), _Verbatim()
        self.setLayout(column(self.name, self.text, gap=3))


class SectionPanel(Panel):
    def __init__(self) -> None:
        super().__init__("")
        self._facts, self._texts = Repeater(_Fact, gap=4), Repeater(_Text, gap=8)
        self._note = Paragraph(face="small")
        self.add(self._facts, self._texts, self._note)

    def show_section(self, section: Section) -> None:
        self.title.say(section.title)
        self.setAccessibleName(section.title)
        for fact, (name, value) in self._facts.lines_for(section.facts):
            fact.name.say(name)
            fact.value.say(value)
        for block, (name, text) in self._texts.lines_for(section.texts):
            block.name.say(name)
            block.text.setAccessibleName(name)
            block.text.setPlainText(text)
        self._note.say(section.note)
        self._note.setVisible(bool(section.note))
