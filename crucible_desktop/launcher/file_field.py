"""A place to type, browse for or drop one file."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QLineEdit

from crucible_desktop.theme import font, restyle
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.layout import column, row
from crucible_desktop.widgets.text import Text


class FileField(QFrame):
    def __init__(self, title: str, hint: str, patterns: str) -> None:
        super().__init__()
        self.setObjectName("fileField")
        self.setAcceptDrops(True)
        self.title = title
        self._patterns = patterns
        self._path = QLineEdit()
        self._path.setFont(font("code"))
        self._path.setAccessibleName(f"{title} file")
        self._path.setPlaceholderText("Drop a file here, or type its path")
        self._path.setAcceptDrops(False)
        browse = Button("Browse…")
        browse.setAccessibleName(f"Browse for the {title.lower()} file")
        browse.clicked.connect(self._browse)
        label = row(Text(title, "strong"), (Text(hint, "small", "secondary"), 1))
        self.setLayout(row((column(label, self._path, gap=2), 1), browse, gap=12, margins=(12, 8)))

    def path(self) -> Path | None:
        typed = self._path.text().strip()
        if typed.startswith(("~/", "~\\")):
            return Path.home() / typed[2:]
        return Path(typed) if typed else None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _one_file(event.mimeData()):
            event.acceptProposedAction()
            restyle(self, "dropping", True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        restyle(self, "dropping", False)

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self, "dropping", False)
        if path := _one_file(event.mimeData()):
            self._path.setText(path)
            event.acceptProposedAction()

    def _browse(self) -> None:
        current = self.path()
        chosen, _ = QFileDialog.getOpenFileName(
            self,
            f"Choose the {self.title.lower()} file",
            str(current.parent) if current else "",
            f"{self.title} files ({self._patterns});;All files (*)",
        )
        if chosen:
            self._path.setText(chosen)


def _one_file(dragged: QMimeData) -> str:
    urls = dragged.urls()
    return urls[0].toLocalFile() if len(urls) == 1 else ""
