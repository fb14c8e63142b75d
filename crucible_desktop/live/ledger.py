"""What the run has cost, target queries first."""

from crucible_core.projections.ledger import DANGER_SHARE, WARNING_SHARE
from crucible_core.projections.live import LiveRun
from crucible_desktop import formats
from crucible_desktop.widgets.facts import Fact, Facts
from crucible_desktop.widgets.layout import row
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.text import Text

ABOUT = (
    "A query is one row scored by the target. The mean and the projection count ordinary rounds "
    "only; a full self-test takes far more. Spend stays at $0.00 while nothing priced is called. "
    f"Its bar turns amber at {WARNING_SHARE:.0%} of the ceiling and red past {DANGER_SHARE:.0%}."
)


class LedgerPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Ledger", ABOUT)
        self._queries = Text(face="figure")
        self._facts = Facts()
        self.add(row(self._queries, (Text("target queries", "small", "secondary"), 1)), self._facts)

    def show_run(self, run: LiveRun) -> None:
        ledger = run.ledger
        self.title.say("Ledger · live" if run.is_running else "Ledger · frozen")
        self._queries.say(formats.whole(ledger.queries))
        projected = f"Projected at r.{run.planned_rounds}"
        self._facts.show_facts(
            Fact("Last round", formats.whole(ledger.last_round_queries)),
            Fact("Mean a round", formats.whole(ledger.queries_a_round)),
            Fact(projected, formats.whole(ledger.projected_queries))
            if run.is_running
            else Fact("Rounds not run", formats.whole(run.rounds_not_started)),
            Fact("Spent", f"{formats.dollars(ledger.spend)} of {formats.dollars(ledger.ceiling)}"),
        )
