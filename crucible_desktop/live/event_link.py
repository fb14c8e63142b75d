"""The way from a figure to the event behind it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from crucible_core.events.base import Event
from crucible_desktop.theme import Tone
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.text import Text


class EventLink(Button):
    """The run view opens its drawer for any of these that a panel holds."""

    followed = Signal(int)

    def __init__(self, subject: str) -> None:
        super().__init__("", "link")
        self._subject, self._number = subject, 0
        self.clicked.connect(self._follow)

    def lead_to(self, event: Event | None) -> None:
        self.setVisible(event is not None)
        self._number = event.seq if event else 0
        self.setText(f"Event {self._number:,}")
        self.setAccessibleName(f"Event behind {self._subject}")

    def _follow(self) -> None:
        if self._number:
            self.followed.emit(self._number)


class LinkedFigure(Text):
    """A click on it follows the link, which is there for the keyboard too."""

    def __init__(self, link: EventLink, tone: Tone = "text") -> None:
        super().__init__(face="figure", tone=tone)
        self._link = link
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._link.click()
