"""Why a review may not start, and the ways on."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from crucible_core.events.workspace import HaltRaised
from crucible_desktop import formats
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.layout import column, row
from crucible_desktop.widgets.text import Paragraph, Text

WAYS_ON = (
    "Run the blue loop to lift the halt, or review a retrained model. An override lets one run "
    "start, which cannot be certified."
)


class BlockedNotice(QFrame):
    halt_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("problem")
        self.setAccessibleName("Blocked")
        self._halt = ""
        self._why = Paragraph(tone="halt_text")
        go = Button("Go to the halt", "primary")
        go.clicked.connect(lambda: self.halt_requested.emit(self._halt))
        heading = Text("Blocked: this target is halted", "heading", "halt_text")
        words = column(heading, self._why, Paragraph(WAYS_ON, tone="halt_text"), gap=4)
        self.setLayout(row((words, 1), go, gap=24, margins=(16, 12)))
        self.hide()

    def show_halt(self, raised: HaltRaised) -> None:
        self._halt = raised.halt
        self._why.say(
            f"Halt {raised.halt} is open: in run {raised.run} of {raised.target}, "
            f"{formats.under_the_line(raised.recall, raised.policy)}."
        )
        self.show()
