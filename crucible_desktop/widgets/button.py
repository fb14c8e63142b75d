"""Buttons, in the kinds that the style sheet knows."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy


class Button(QPushButton):
    def __init__(
        self, text: str, kind: Literal["plain", "primary", "link", "filter", "tab"] = "plain"
    ) -> None:
        super().__init__(text)
        self.setObjectName(kind)
        self.setCheckable(kind in ("filter", "tab"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # The focus ring is for the keyboard; a click should not leave one behind.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
