"""The rounds and the seed of a run."""

from pydantic import ValidationError
from PySide6.QtWidgets import QLineEdit, QWidget

from crucible_core.errors import BadInput
from crucible_core.events.values import Options
from crucible_desktop.theme import font
from crucible_desktop.widgets.layout import row
from crucible_desktop.widgets.text import Text


class RunOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        defaults = Options()
        self._rounds = _number_field("Rounds", defaults.rounds, 70)
        self._seed = _number_field("Seed", defaults.seed, 140)
        rounds = row(Text("Rounds", tone="secondary"), self._rounds)
        self.setLayout(row(rounds, row(Text("Seed", tone="secondary"), self._seed), gap=20))

    def options(self) -> Options:
        """Raises BadInput."""
        return Options(rounds=_option("rounds", self._rounds), seed=_option("seed", self._seed))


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
