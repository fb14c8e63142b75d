"""Why the red agent chose its latest tactic."""

from crucible_core.projections.live import LiveRun
from crucible_desktop import formats
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.steps import Steps
from crucible_desktop.widgets.text import Paragraph

ORIGINS = {
    "new": "a new tactic",
    "refined": "refines an earlier tactic",
    "catalog": "a tactic from the catalog",
}


class ReasoningPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Red-agent reasoning")
        self._origin = Paragraph(face="small", tone="muted")
        self._steps = Steps()
        self._tactic = Paragraph(face="code", tone="primary")
        self.add(self._origin, self._steps, self._tactic)

    def show_run(self, run: LiveRun) -> None:
        proposal = run.latest_attack.proposal if run.latest_attack else None
        self._steps.show_steps(proposal.reasoning if proposal else ())
        self._tactic.say(formats.tactic(proposal.tactic) if proposal else "")
        self._origin.say(
            f"Round {proposal.round} · {ORIGINS[proposal.origin]}"
            if proposal
            else "The red agent has proposed no tactic."
        )
