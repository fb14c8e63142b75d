"""The launcher: a new review, the demo, and the runs so far."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from crucible_core.commands.workspace import Workspace
from crucible_core.errors import BadInput
from crucible_desktop.language.notice import LanguageNotice
from crucible_desktop.launcher.blocked import BlockedNotice
from crucible_desktop.launcher.past_runs import PastRuns
from crucible_desktop.launcher.review_form import ReviewForm
from crucible_desktop.reviewing import Request
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.layout import GAP, SPARE, row
from crucible_desktop.widgets.page import page
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.problem import Problem
from crucible_desktop.widgets.steps import Steps
from crucible_desktop.widgets.text import Paragraph

QUESTION = (
    "Does it still catch bad cases when an opponent who knows the defences changes what they can? "
    "Everything runs on this machine, unless you set a language model."
)
DEMO = (
    "A card-fraud model with a planted weakness. The model and its rows are synthetic; the review "
    "is the same as any other."
)
COURSE = (
    "A red agent attacks the model with the moves that the spec allows.",
    "Four oracles check each of the model’s answers.",
    "The policy certifies the model, or halts when recall falls under the red line.",
)


class Launcher(QWidget):
    review_requested = Signal(Request)
    demo_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.language = LanguageNotice(workspace)
        self.past_runs = PastRuns()
        self.problem, self.blocked = Problem(), BlockedNotice()
        self._activity = Paragraph(face="small", tone="primary")
        self.form = ReviewForm()
        self.form.add(self._activity, self.problem, SPARE)
        self.form.submitted.connect(self._submit)
        self._demo_button = Button("Try the demo")
        self._demo_button.clicked.connect(self.demo_requested)
        course = Steps()
        demo = Panel("No files at hand?")
        demo.add(Paragraph(DEMO), course, SPARE, self._demo_button)
        course.show_steps(COURSE)
        start = row((self.form, 2), (demo, 1), gap=GAP)
        body = self.blocked, self.language, start, (self.past_runs, 1)
        self.setLayout(page("Review a model", QUESTION, *body))
        self.show_activity("")

    def show_activity(self, activity: str) -> None:
        """One review runs at a time, so nothing else can start while there is any."""
        self._activity.say(activity)
        self._activity.setVisible(bool(activity))
        self.form.start_button.setEnabled(not activity)
        self._demo_button.setEnabled(not activity)

    def showEvent(self, event: QShowEvent) -> None:
        self.language.refresh()

    def _submit(self) -> None:
        self.blocked.hide()
        try:
            self.review_requested.emit(self.form.request())
        except BadInput as error:
            self.problem.say("The review could not start", str(error))
