"""The main window: the navigation, its pages, and closing safely."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QWidget

from crucible_core.commands.workspace import Workspace
from crucible_desktop.files import EVIDENCE_FILES, dropped_file, file_to_open, is_evidence
from crucible_desktop.halts.page import HaltsPage
from crucible_desktop.job import Job
from crucible_desktop.learning.catalog_page import CatalogPage
from crucible_desktop.learning.compare_page import ComparePage
from crucible_desktop.navigation import Navigation
from crucible_desktop.reviewing import Again
from crucible_desktop.runs_page import RunsPage
from crucible_desktop.signing.settings_page import SettingsPage
from crucible_desktop.verify.page import VerifyPage
from crucible_desktop.widgets.layout import column, holding

SMALLEST = (1100, 700)
PREFERRED = (1440, 960)
CLOSING_A_REVIEW = (
    "A review is under way.",
    "Closing cancels it. The rounds so far are kept, and the run is recorded as stopped.",
    "Cancel run and close",
)
CLOSING_A_TRY = (
    "The blue loop is under way.",
    "Closing cancels it. Rows that it has begun to judge a patch on stay spent.",
    "Cancel the try and close",
)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Crucible")
        self.setMinimumSize(*SMALLEST)
        self.resize(QSize(*PREFERRED).boundedTo(self.screen().availableSize()))
        self._navigation = Navigation(workspace.path.name, str(workspace.path))
        self._pages = QStackedWidget()
        self._navigation.chosen.connect(self._pages.setCurrentIndex)
        self._pages.currentChanged.connect(self._navigation.mark)
        self.setCentralWidget(holding(column(self._navigation, (self._pages, 1), gap=0)))

        self.runs = RunsPage(workspace)
        self.add_page("Runs", self.runs)
        self.halts = HaltsPage(workspace)
        self.add_page("Halts", self.halts)
        self.add_page("Catalog", CatalogPage(workspace))
        self.add_page("Compare", ComparePage(workspace))
        self.verification = VerifyPage(workspace)
        self.add_page("Verify", self.verification)
        self._settings = SettingsPage(workspace)
        self._settings.trust_changed.connect(self.verification.verify_again)
        self.add_page("Settings", self._settings)
        self._pages.setFocus()

        self.runs.halt_requested.connect(self._open_halt)
        self.runs.launcher.language.settings_button.clicked.connect(self._open_language_model)
        self.runs.busy_changed.connect(self.halts.new_run.show_reviewing)
        self.runs.job.idle.connect(self.halts.refresh)
        self.halts.run_requested.connect(self._open_run)
        self.halts.new_run.requested.connect(self._start_again)

        self.setAcceptDrops(True)
        self.verification.file_wanted.connect(self._choose_evidence)
        QShortcut(QKeySequence.StandardKey.Open, self).activated.connect(self._choose_evidence)

    def add_page(self, title: str, page: QWidget) -> None:
        self._navigation.add_tab(title)
        self._pages.addWidget(page)

    def verify(self, path: Path) -> None:
        self._pages.setCurrentWidget(self.verification)
        self.verification.verify(path)

    def shut_down(self) -> None:
        """Blocks until all work has ended, and a review under way has recorded its stop."""
        self.runs.shut_down()
        for job in self.findChildren(Job):
            job.shut_down()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # The Verify page takes a file of any name, so that it can say why it is not evidence.
        path = dropped_file(event.mimeData())
        if path and (is_evidence(path) or self.verification.isVisible()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := dropped_file(event.mimeData()):
            event.acceptProposedAction()
            self.verify(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.runs.is_busy or self.halts.blue_loop.job.is_busy:
            event.ignore()
            self._ask_before_closing()
        else:
            self.shut_down()
            event.accept()

    def _open_halt(self, halt: str) -> None:
        self.halts.choose(halt)
        self._pages.setCurrentWidget(self.halts)

    def _open_language_model(self) -> None:
        self._settings.language_tab.setChecked(True)
        self._pages.setCurrentWidget(self._settings)

    def _open_run(self, run: str) -> None:
        self._pages.setCurrentWidget(self.runs)
        self.runs.open_run(run)

    def _start_again(self, request: Again) -> None:
        self._pages.setCurrentWidget(self.runs)
        self.runs.start_again(request)

    def _choose_evidence(self) -> None:
        if path := file_to_open(self, "Open an evidence file", EVIDENCE_FILES):
            self.verify(path)

    def _ask_before_closing(self) -> None:
        question = QMessageBox(self)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.setWindowTitle("Close Crucible")
        what, consequence, action = CLOSING_A_REVIEW if self.runs.is_busy else CLOSING_A_TRY
        question.setText(what)
        question.setInformativeText(consequence)
        keep = question.addButton("Keep running", QMessageBox.ButtonRole.RejectRole)
        close = question.addButton(action, QMessageBox.ButtonRole.AcceptRole)
        close.clicked.connect(self._close_once_idle)
        question.setDefaultButton(keep)
        question.open()

    def _close_once_idle(self) -> None:
        if self.runs.is_busy:
            self.runs.job.idle.connect(self.close)
            self.runs.cancel_review()
        elif self.halts.blue_loop.job.is_busy:
            self.halts.blue_loop.job.idle.connect(self.close)
            self.halts.blue_loop.cancel()
        else:
            self.close()
