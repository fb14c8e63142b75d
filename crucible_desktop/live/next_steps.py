"""What the reviewer can do about a halt."""

from crucible_core.projections.live import LiveRun
from crucible_core.projections.tactics import columns_by_wins
from crucible_desktop import formats
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.steps import Steps

COLUMNS_NAMED = 3


class NextStepsPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Next")
        self._steps = Steps()
        self.add(self._steps)

    def show_run(self, run: LiveRun) -> None:
        self.setVisible(run.status == "halted")
        if run.status == "halted":
            self._steps.show_steps(
                [
                    _hand_over(run),
                    "Have the model retrained, or put those columns out of an opponent’s reach.",
                    "Review the result. To be certified, recall’s lower bound must reach "
                    f"{formats.limit(run.policy.red_line)}.",
                ]
            )


def _hand_over(run: LiveRun) -> str:
    if not run.catalog:
        return (
            "Tell the model’s owner which columns the spec lets move. The red agent captured no "
            "tactic; the evasions are in the full self-test’s event."
        )
    columns = ", ".join(columns_by_wins(run.catalog)[:COLUMNS_NAMED])
    tactics = formats.counted(len(run.catalog), "captured tactic")
    return f"Give the model’s owner the {tactics}. Most moved: {columns}."
