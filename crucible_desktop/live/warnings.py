"""What the run warned of before its first round."""

from crucible_core.projections.live import LiveRun
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.text import Paragraph


class WarningsPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Warnings")
        self.title.say(self.title.text(), "warning")
        self._warnings = Paragraph()
        self.add(self._warnings)

    def show_run(self, run: LiveRun) -> None:
        self.setVisible(bool(run.warnings))
        self._warnings.say("\n".join(run.warnings))
