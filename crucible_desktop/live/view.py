"""The run view: the same screen for a run under way and for one that is over."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from PySide6.QtWidgets import QWidget

from crucible_core.commands.inspection import Subject
from crucible_core.commands.workspace import Workspace
from crucible_core.projections.live import LiveRun
from crucible_desktop.halts.policy_drawer import PolicyDrawer
from crucible_desktop.inspecting.drawer import InspectDrawer
from crucible_desktop.live.advice import AdvicePanel
from crucible_desktop.live.audit import AuditPanel
from crucible_desktop.live.banner import Banner
from crucible_desktop.live.catalog import CatalogPanel
from crucible_desktop.live.chart import ChartPanel
from crucible_desktop.live.figures import FiguresPanel
from crucible_desktop.live.header import Header
from crucible_desktop.live.health import HealthPanel
from crucible_desktop.live.inherited import InheritedPanel
from crucible_desktop.live.ledger import LedgerPanel
from crucible_desktop.live.model_checks import ModelChecksPanel
from crucible_desktop.live.next_steps import NextStepsPanel
from crucible_desktop.live.reasoning import ReasoningPanel
from crucible_desktop.live.red_line import RedLinePanel
from crucible_desktop.live.scope import ScopePanel
from crucible_desktop.live.stream import StreamPanel
from crucible_desktop.live.verdicts import VerdictsPanel
from crucible_desktop.live.warnings import WarningsPanel
from crucible_desktop.sign_off.panel import SignOffPanel
from crucible_desktop.widgets.layout import GAP, SPARE, column, holding, row, scrolling
from crucible_desktop.widgets.problem import Problem

SIDE_WIDTH = 296


class ShowsRun(Protocol):
    def show_run(self, run: LiveRun) -> None: ...


Shown = TypeVar("Shown", bound=ShowsRun)


class RunView(QWidget):
    def __init__(self, workspace: Workspace | None = None, *, from_file: bool = False) -> None:
        super().__init__()
        self.run: LiveRun | None = None
        self._panels: list[ShowsRun] = []
        fed = self._fed
        self.header = fed(Header("Verification" if from_file else "All runs"))
        self.banner = fed(Banner(exportable=not from_file))
        self._audit = fed(AuditPanel(from_file=from_file))
        self.next_steps = fed(NextStepsPanel(from_file=from_file))
        red_line = fed(RedLinePanel())
        red_line.policy_button.clicked.connect(self._explain_halt)
        self.problem, self._warnings = Problem(), WarningsPanel()
        self.ledger, verdicts = fed(LedgerPanel()), fed(VerdictsPanel())
        verdicts.inspected.connect(self._inspect)
        opponent = column(fed(ReasoningPanel()), (fed(CatalogPanel()), 1), gap=GAP)
        main = column(
            fed(SignOffPanel(workspace)),
            fed(ChartPanel()),
            fed(AdvicePanel()),
            row((verdicts, 5), (opponent, 3), gap=GAP),
            SPARE,
            gap=GAP,
        )
        side = column(
            red_line,
            self.next_steps,
            fed(InheritedPanel()),
            self._audit,
            self.ledger,
            fed(ModelChecksPanel()),
            fed(HealthPanel()),
            fed(StreamPanel()),
            fed(ScopePanel()),
            SPARE,
            gap=GAP,
        )
        side_column = holding(side)
        side_column.setFixedWidth(SIDE_WIDTH)
        self._page = scrolling(
            column(
                self.problem,
                fed(FiguresPanel()),
                self._warnings,
                (row((main, 1), side_column, gap=GAP), 1),
                gap=GAP,
                margins=(16, GAP),
            )
        )
        self.setLayout(column(self.header, self.banner, (self._page, 1), gap=0))
        self._drawer = PolicyDrawer(self)
        self._inspection = InspectDrawer(self, workspace)

    def show_run(
        self, run: LiveRun, halt_signer: str | None = None, table_warnings: Sequence[str] = ()
    ) -> None:
        if self.run is None or (self.run.run, self.run.status) != (run.run, run.status):
            self._page.verticalScrollBar().setValue(0)
            self._drawer.hide()
        if self.run and self.run.run != run.run:
            self._inspection.hide()
        self.run = run
        for panel in self._panels:
            panel.show_run(run)
        self._audit.show_halt_signer(run, halt_signer)
        self._warnings.show_warnings([*table_warnings, *run.warnings])

    def _inspect(self, number: int, subject: Subject) -> None:
        if self.run:
            self._inspection.inspect(self.run, number, subject)

    def _explain_halt(self) -> None:
        if (run := self.run) and run.conclusion:
            self._drawer.explain(run.policy, run.current_round, run.conclusion.figures.recall)

    def _fed(self, panel: Shown) -> Shown:
        self._panels.append(panel)
        return panel
