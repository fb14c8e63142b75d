"""The chart's drawing: recall above and ASR below, over the same rounds."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QBrush, QGradient, QLinearGradient, QPen, QWheelEvent

from crucible_core.projections.live import LiveRun
from crucible_core.projections.trend import Point
from crucible_desktop import formats
from crucible_desktop.theme import colour, font

MOST_DOTS = 120
TICK_STEPS = (1, 2, 4, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
MOST_TICKS = 12
LABEL_HEIGHT = 0.14
"""As a share of the recall lane."""


class Lanes(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """Two lanes, because danger lies below for recall and above for ASR."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(colour("surface"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAntialiasing(True)
        self.setFixedHeight(250)
        self.ci.setContentsMargins(0, 4, 0, 0)
        self.ci.setSpacing(22)
        self._upper, self._lower = self._lane(0, "Recall", 3), self._lane(1, "ASR", 2)
        self._upper.hideAxis("bottom")

        self._under_the_line = _band(self._upper, QBrush(colour("fail", 0.11)))
        _band(self._lower, _deepening_upwards()).setRegion((0, 1))
        self._lower.setYRange(-0.06, 1.06, padding=0)
        self._lower.getAxis("left").setTicks([[(0, "0.00"), (0.5, "0.50"), (1, "1.00")]])

        self._low, self._high = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._upper.addItem(pg.FillBetweenItem(self._low, self._high, colour("primary", 0.17)))
        self._red_line = _mark(self._upper, 0, _pen("fail", 1.5, (6, 4)))
        self._crossed = _mark(self._upper, 90, _pen("secondary", 1.2, (2, 4)))
        self._halted = _mark(self._upper, 90, _pen("fail", 1.5))
        self._crossed_label = _label(self._upper, "secondary")
        self._halted_label = _label(self._upper, "fail")
        self._recall = _series(self._upper, "primary", "o")
        self._asr = _series(self._lower, "warning", "s")
        self._full = pg.ScatterPlotItem(
            symbol="d", size=14, brush=colour("text"), pen=_pen("surface", 1)
        )
        self._upper.addItem(self._full)

    def show_run(self, run: LiveRun) -> None:
        trend, line = run.trend, run.policy.red_line
        floor, last = trend.recall_floor, run.rounds_charted
        # The strip above 1 holds the labels of the marks, clear of the curve.
        top = 1 + (1 - floor) * LABEL_HEIGHT * 1.3
        self._upper.setYRange(floor, top, padding=0)
        clear = [end for end in (floor, 1) if abs(end - line) > (1 - floor) * LABEL_HEIGHT]
        ticks = [(level, formats.limit(level)) for level in (line, *clear)]
        self._upper.getAxis("left").setTicks([ticks])
        step = next(step for step in TICK_STEPS if last <= step * MOST_TICKS)
        rounds = sorted({1, *range(step, last + 1, step)})
        self._lower.getAxis("bottom").setTicks([[(number, f"r.{number}") for number in rounds]])
        margin = max(0.4, last * 0.025)
        for lane in (self._upper, self._lower):
            lane.setXRange(1 - margin, last + margin, padding=0)

        self._under_the_line.setRegion((floor, line))
        self._red_line.setValue(line)
        measured = [point.round for point in trend.recall]
        self._low.setData(measured, [point.low for point in trend.recall])
        self._high.setData(measured, [point.high for point in trend.recall])
        for series, points in ((self._recall, trend.recall), (self._asr, trend.asr)):
            series.setData(*_coordinates(points), symbolSize=5 if last <= MOST_DOTS else 0)
        self._full.setData(*_coordinates(trend.full_recall))

        halt = run.halted_at
        crossed = trend.crossing.round if trend.crossing else None
        _place(self._halted, self._halted_label, halt, "HALT", top, leftwards=True)
        # Beside a halt the crossing is labelled at the foot, so that the two never overlap.
        _place(
            self._crossed,
            self._crossed_label,
            None if crossed == halt else crossed,
            "crossed",
            floor if halt else top,
            leftwards=crossed is not None and crossed > last / 4,
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel scrolls the page."""
        event.ignore()

    def _lane(self, place: int, name: str, share: int) -> pg.PlotItem:
        lane = self.addPlot(row=place, col=0, enableMenu=False)
        self.ci.layout.setRowStretchFactor(place, share)
        lane.setMouseEnabled(x=False, y=False)
        lane.hideButtons()
        for side in ("left", "bottom"):
            axis = lane.getAxis(side)
            axis.setPen(colour("border"))
            axis.setTextPen(colour("secondary"))
            axis.setStyle(tickFont=font("code"), tickLength=3, hideOverlappingLabels=False)
        left = lane.getAxis("left")
        left.setWidth(58)
        left.enableAutoSIPrefix(False)
        left.label.setFont(font("small"))
        left.setLabel(name, color=colour("secondary").name())
        return lane


def _pen(name: str, width: float, dashes: tuple[int, ...] = ()) -> QPen:
    pen = QPen(QBrush(colour(name)), width)
    if dashes:
        pen.setDashPattern(dashes)
    pen.setCosmetic(True)
    return pen


def _deepening_upwards() -> QBrush:
    gradient = QLinearGradient(0, 0, 0, 1)
    gradient.setCoordinateMode(QGradient.CoordinateMode.LogicalMode)
    gradient.setColorAt(0, colour("warning", 0))
    gradient.setColorAt(1, colour("warning", 0.13))
    return QBrush(gradient)


def _band(lane: pg.PlotItem, brush: QBrush) -> pg.LinearRegionItem:
    band = pg.LinearRegionItem(
        orientation="horizontal", brush=brush, pen=QPen(Qt.PenStyle.NoPen), movable=False
    )
    band.setZValue(-10)
    lane.addItem(band)
    return band


def _mark(lane: pg.PlotItem, angle: int, pen: QPen) -> pg.InfiniteLine:
    line = pg.InfiniteLine(angle=angle, pen=pen)
    lane.addItem(line)
    return line


def _label(lane: pg.PlotItem, tone: str) -> pg.TextItem:
    label = pg.TextItem(color=colour(tone))
    label.setFont(font("mark"))
    lane.addItem(label)
    return label


def _series(lane: pg.PlotItem, tone: str, symbol: str) -> pg.PlotDataItem:
    return lane.plot(
        pen=_pen(tone, 1.6), symbol=symbol, symbolBrush=colour(tone), symbolPen=None, antialias=True
    )


def _coordinates(points: Sequence[Point]) -> tuple[list[int], list[float]]:
    return [point.round for point in points], [point.value for point in points]


def _place(
    line: pg.InfiniteLine,
    label: pg.TextItem,
    number: int | None,
    word: str,
    height: float,
    *,
    leftwards: bool,
) -> None:
    line.setVisible(number is not None)
    label.setVisible(number is not None)
    if number is not None:
        line.setValue(number)
        label.setText(f"{word} r.{number}")
        label.setAnchor((1 if leftwards else 0, 0 if height > 1 else 1))
        label.setPos(number, height)
