"""The strip that marks a run as one from a file, and keeps the file's verdict in sight."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from crucible_desktop.verify.signer import signer_mark
from crucible_desktop.verify.wording import headline_mark
from crucible_desktop.widgets.layout import row
from crucible_desktop.widgets.text import Badge, Elided, Text

if TYPE_CHECKING:
    from crucible_core.verify.evidence import Verification


class Origin(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("navigation")
        self.setAccessibleName("Origin")
        self._file = Elided(face="code", tone="secondary")
        self._verdict, self._signer = Badge(), Badge()
        title = Text("From a file · read-only", "strong")
        self.setLayout(row(title, (self._file, 1), self._verdict, self._signer, margins=(16, 8)))

    def show_file(self, name: str, verification: "Verification") -> None:
        words, tone = headline_mark(verification.checks)
        self._file.say(name)
        self._verdict.say(f"RECORD: {words.upper()}", tone)
        self._signer.say(*signer_mark(verification.signer))
