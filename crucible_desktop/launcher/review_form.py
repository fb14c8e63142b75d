"""The three files and the options of a new review."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from crucible_core.errors import BadInput
from crucible_desktop.reviewing import Request
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.file_field import FileField
from crucible_desktop.widgets.layout import SPARE, row
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.run_options import RunOptions


class ReviewForm(Panel):
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__("New review")
        self._files = (
            FileField("Spec", "the label, the moves and the red line", "*.yaml *.yml *.json"),
            FileField("Model", "a binary classifier, as LightGBM text", "*.txt"),
            FileField("Data", "labelled rows that the model has not seen", "*.csv"),
        )
        self._options = RunOptions()
        self.start_button = Button("Start review", "primary")
        self.start_button.clicked.connect(self.submitted)
        self.add(*self._files, row(self._options, SPARE, self.start_button))
        for field in self.findChildren(QLineEdit):
            field.returnPressed.connect(self.start_button.click)

    def request(self) -> Request:
        spec, model, data = (field.path() for field in self._files)
        if spec is None or model is None or data is None:
            missing = [field.title.lower() for field in self._files if field.path() is None]
            raise BadInput(f"A review needs three files. Still to choose: {', '.join(missing)}.")
        return Request(spec, model, data, self._options.options())
