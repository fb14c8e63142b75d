"""The feed that this view is drawn from, and whether anything still writes to it."""

from crucible_core.projections.live import LiveRun
from crucible_desktop import formats
from crucible_desktop.widgets.facts import Fact, Facts
from crucible_desktop.widgets.panel import Panel


class StreamPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Stream")
        self._facts = Facts()
        self.add(self._facts)

    def show_run(self, run: LiveRun) -> None:
        flow = run.flow
        self._facts.show_facts(
            _writer(run),
            Fact("Events read", formats.whole(flow.events)),
            Fact("Events a second", f"{flow.events_a_second:,.1f}")
            if run.is_running and flow.events_a_second
            else None,
            Fact("Last event", formats.clock(flow.last_at)),
        )


def _writer(run: LiveRun) -> Fact:
    if run.is_running:
        return Fact("Writer", "alive", "pass")
    return Fact("Writer", "finished") if run.conclusion else Fact("Writer", "gone", "warning")
