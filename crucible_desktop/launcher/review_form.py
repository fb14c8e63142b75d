"""The three files and the options of a new review."""

from pydantic import ValidationError
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from crucible_core.errors import BadInput
from crucible_core.events.values import Options
from crucible_desktop.reviewing import Request
from crucible_desktop.theme import font
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.file_field import FileField
from crucible_desktop.widgets.layout import SPARE, row
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.text import Text


class ReviewForm(Panel):
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__("New review")
        self._files = (
            FileField("Spec", "the label, the moves and the red line", "*.yaml *.yml *.json"),
            FileField("Model", "a binary classifier, as LightGBM text", "*.txt"),
            FileField("Data", "labelled rows that the model has not seen", "*.csv"),
        )
        defaults = Options()
        self._rounds = _number_field("Rounds", defaults.rounds, 70)
        self._seed = _number_field("Seed", defaults.seed, 140)
        self.start_button = Button("Start review", "primary")
        self.start_button.clicked.connect(self.submitted)
        options = row(
            row(Text("Rounds", tone="secondary"), self._rounds),
            row(Text("Seed", tone="secondary"), self._seed),
            SPARE,
            self.start_button,
            gap=20,
        )
        self.add(*self._files, options)
        for field in self.findChildren(QLineEdit):
            field.returnPressed.connect(self.start_button.click)

    def request(self) -> Request:
        spec, model, data = (field.path() for field in self._files)
        if spec is None or model is None or data is None:
            missing = [field.title.lower() for field in self._files if field.path() is None]
            raise BadInput(f"A review needs three files. Still to choose: {', '.join(missing)}.")
        options = Options(rounds=_option("rounds", self._rounds), seed=_option("seed", self._seed))
        return Request(spec, model, data, options)


def _number_field(name: str, default: int, width: int) -> QLineEdit:
    field = QLineEdit(str(default))
    field.setAccessibleName(name)
    field.setFont(font("code"))
    field.setFixedWidth(width)
    field.setAcceptDrops(False)
    return field


def _option(name: str, field: QLineEdit) -> int:
    try:
        return int(getattr(Options.model_validate({name: field.text().strip()}), name))
    except ValidationError as error:
        problem = error.errors()[0]
        remedy = "give a whole number" if "int" in problem["type"] else problem["msg"].lower()
        raise BadInput(f"{field.accessibleName()} cannot be “{field.text()}”: {remedy}.") from error
