"""The main window: the navigation, its pages, and closing safely."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QWidget

from crucible_core.commands.workspace import Workspace
from crucible_desktop.navigation import Navigation
from crucible_desktop.runs_page import RunsPage
from crucible_desktop.widgets.layout import column, holding

SMALLEST = (1100, 700)
PREFERRED = (1440, 960)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Crucible")
        self.setMinimumSize(*SMALLEST)
        self.resize(QSize(*PREFERRED).boundedTo(self.screen().availableSize()))
        self._navigation = Navigation(workspace.path.name, str(workspace.path))
        self._pages = QStackedWidget()
        self._navigation.chosen.connect(self._pages.setCurrentIndex)
        self.setCentralWidget(holding(column(self._navigation, (self._pages, 1), gap=0)))

        self.runs = RunsPage(workspace)
        self.add_page("Runs", self.runs)
        self._pages.setFocus()

    def add_page(self, title: str, page: QWidget) -> None:
        self._navigation.add_tab(title)
        self._pages.addWidget(page)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.runs.is_busy:
            event.ignore()
            self._ask_before_closing()
        else:
            self.runs.shut_down()
            event.accept()

    def _ask_before_closing(self) -> None:
        question = QMessageBox(self)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.setWindowTitle("Close Crucible")
        question.setText("A review is under way.")
        question.setInformativeText(
            "Closing cancels it. The rounds so far are kept, and the run is recorded as stopped."
        )
        keep = question.addButton("Keep running", QMessageBox.ButtonRole.RejectRole)
        close = question.addButton("Cancel run and close", QMessageBox.ButtonRole.AcceptRole)
        close.clicked.connect(self._close_once_idle)
        question.setDefaultButton(keep)
        question.open()

    def _close_once_idle(self) -> None:
        if self.runs.is_busy:
            self.runs.idle.connect(self.close)
            self.runs.cancel_review()
        else:
            self.close()
