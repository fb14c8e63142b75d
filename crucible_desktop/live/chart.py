"""Recall and ASR round by round, against the red line."""

from collections.abc import Sequence

from PySide6.QtWidgets import QBoxLayout

from crucible_core.projections.live import LiveRun
from crucible_core.projections.trend import Point
from crucible_desktop import formats
from crucible_desktop.live.lanes import Lanes
from crucible_desktop.theme import Tone
from crucible_desktop.widgets.layout import SPARE, column, row
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.text import Paragraph, Text

ABOUT = (
    "Detection is the self-test’s recall: of the gate’s positives that the target flags untouched, "
    "the share still stopped after an attack by an opponent who knows the defences. The band "
    "around it is its interval, and a diamond marks a full self-test. ASR, the attack success "
    "rate, is the share of the red agent’s attempts in a round that slipped past both the target "
    "and the verifier. Shading marks the direction of danger in each lane."
)


class _Readout:
    def __init__(self, tone: Tone, note: str) -> None:
        self.name = Text(face="small", tone="secondary")
        self.value = Text(face="figure", tone=tone)
        self._note = Text(note, "small", "muted")

    def layout(self) -> QBoxLayout:
        return row(self.value, column(self.name, self._note, gap=0), gap=9)


class ChartPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Detection and attack success", ABOUT)
        self._recall = _Readout("primary", "↑ higher is better")
        self._asr = _Readout("warning", "↓ lower is better")
        self._line = _Readout("fail", "the least recall allowed")
        self._asr.name.say("ASR, latest round")
        self._line.name.say("Red line, dashed")
        self._lanes = Lanes()
        self._standing = Paragraph(face="small")
        readouts = (readout.layout() for readout in (self._recall, self._asr, self._line))
        self.add(row(*readouts, SPARE, gap=28), self._lanes, self._standing)

    def show_run(self, run: LiveRun) -> None:
        self._recall.name.say("Detection" if run.is_running else "Recall, latest self-test")
        _show_latest(self._recall, run.trend.recall)
        _show_latest(self._asr, run.trend.asr)
        self._line.value.say(formats.limit(run.policy.red_line))
        self._lanes.show_run(run)
        standing = _standing(run)
        self._lanes.setAccessibleName(f"Chart of recall and ASR by round. {standing}")
        alarming = run.is_running and run.trend.crossing is not None
        self._standing.say(standing, "warning" if alarming else "muted")


def _show_latest(readout: _Readout, points: Sequence[Point]) -> None:
    readout.value.say(formats.share(points[-1].value) if points else "–")
    readout.value.setAccessibleDescription("" if points else formats.NOT_MEASURED)


def _standing(run: LiveRun) -> str:
    crossing, debounce = run.trend.crossing, run.policy.debounce
    if not run.trend.recall:
        return "Recall is not measured yet." if run.is_running else "Recall was not measured."
    if run.is_running and run.rounds[-1].role == "halting" and run.rounds[-1].recall is None:
        return "This is a halting round: if the full self-test is under the line, the run halts."
    if run.is_running and crossing:
        return (
            f"Under the red line since round {crossing.round}: {crossing.self_tests} of the "
            f"{debounce} self-tests in a row that call for the full one."
        )
    if run.is_running:
        return (
            f"Above the red line. After {formats.counted(debounce, 'self-test')} in a row under "
            "it, the full self-test decides whether the run halts."
        )
    return "Dots are quick self-tests; a diamond is a full one, which alone can halt or certify."
