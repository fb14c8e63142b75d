"""Whether columns keep to a sum, a product or a ratio but for rounding, and how a spec says so."""

from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from crucible_core.challenge.relations.guess import Guess, Sample
from crucible_core.data.table import Floats

_SINGLE_PRECISION = 2e-7
_SLACKS = tuple(Decimal(f"{lead}e{power}") for power in range(-6, 16) for lead in (1, 2, 5))
_CONSTANT_DIGITS = 6
_LOOSEST = 0.05
"""Of the widest range among the rounded columns."""


def as_sum(sample: Sample, parts: Sequence[int], total: int | None) -> Guess | None:
    """The parts add up to the total and a constant. With no total, they may all be 0 instead."""
    positions = (*parts, *(() if total is None else (total,)))

    def gaps(rows: Floats) -> Floats:
        cells = rows[:, positions]
        if total is not None:
            return np.asarray(cells[:, :-1].sum(axis=1) - cells[:, -1])
        return np.where(cells.any(axis=1), cells.sum(axis=1), np.nan)

    units = sample.last_digit[list(positions)]
    rounding = float(units[units < 1].sum()) / 2
    constant = _constant(gaps(sample.rows), _error(sample.rows, positions, rounding))
    if constant is None:
        return None
    slack = _slack(sample, positions, lambda rows: gaps(rows) - float(constant), rounding)
    if slack is None:
        return None

    names = [sample.name(at) for at in parts]
    added, plus = " + ".join(names), _signed(constant)
    whole = _number(constant) if total is None else f"{sample.name(total)}{plus}"
    formulas = {
        at: " - ".join([whole, *(sample.name(other) for other in parts if other != at)])
        for at in parts
    }
    if total is not None:
        formulas = {total: f"{added}{_signed(-constant)}"} | formulas
    left = added if total is None else f"{added} - {sample.name(total)}"
    constraint = _within(left, constant, slack) if slack else f"{added} == {whole}"
    if total is None and constant and not sample.case.rows[:, positions].any(axis=1).all():
        constraint += f" or {' == '.join(names)} == 0"
    return Guess(positions, constraint, formulas)


def as_product(sample: Sample, one: int, other: int, product: int) -> Guess | None:
    """Any of the three may be the one that was worked out from the others, and rounded."""
    return (
        _as_result(sample, product, one, "*", other)
        or _as_result(sample, one, product, "/", other)
        or _as_result(sample, other, product, "/", one)
    )


def _as_result(sample: Sample, result: int, left: int, sign: str, right: int) -> Guess | None:
    def gaps(rows: Floats) -> Floats:
        if sign == "*":
            return rows[:, result] - rows[:, left] * rows[:, right]
        divisors = np.where(rows[:, right] == 0, np.nan, rows[:, right])
        return rows[:, result] - rows[:, left] / divisors

    slack = _slack(sample, (result,), gaps, float(sample.last_digit[result]))
    if slack is None:
        return None
    formula = f"{sample.name(left)} {sign} {sample.name(right)}"
    constraint = _within(f"{sample.name(result)} - {formula}", Decimal(0), slack or _SLACKS[0])
    if sign == "/" and (sample.case.rows[:, right] == 0).any():
        constraint += f" or {sample.name(right)} == 0"
    return Guess((left, right, result), constraint, {result: formula})


def _error(rows: Floats, positions: Sequence[int], rounding: float) -> Floats:
    """How far rounding may take each row. Large whole numbers are exact, not single precision."""
    cells = rows[:, positions]
    inexact = np.where(cells == np.rint(cells), 0, np.abs(cells))
    return np.asarray(1e-9 + 1.001 * rounding + _SINGLE_PRECISION * inexact.sum(axis=1))


def _constant(gaps: Floats, error: Floats) -> Decimal | None:
    """The roundest number that every gap is within its error of."""
    known = np.isfinite(gaps)
    if not known.any():
        return None
    low, high = float((gaps - error)[known].max()), float((gaps + error)[known].min())
    for digits in range(_CONSTANT_DIGITS + 1):
        if low <= (middle := round((low + high) / 2, digits)) <= high:
            return Decimal(repr(middle + 0.0))
    return None


def _slack(
    sample: Sample, rounded: Sequence[int], gaps: Callable[[Floats], Floats], rounding: float
) -> Decimal | None:
    """The least round tolerance that the whole table needs; None if rounding cannot explain it,
    or if the columns are so coarse that it would say little."""
    for rows in (sample.rows, sample.case.rows):
        sizes = np.abs(gaps(rows))
        if (sizes > _error(rows, rounded, rounding)).any():
            return None
    widest = float(np.fmax.reduce(sizes, initial=0))
    cells = sample.rows[:, rounded]
    if widest > _LOOSEST * (np.fmax.reduce(cells) - np.fmin.reduce(cells)).max():
        return None
    if not widest and sample.case.moves.whole[list(rounded)].all():
        return Decimal(0)
    return next((each for each in _SLACKS if each > 1.001 * widest), None)


def _within(expression: str, middle: Decimal, slack: Decimal) -> str:
    return f"{_number(middle - slack)} <= {expression} <= {_number(middle + slack)}"


def _signed(constant: Decimal) -> str:
    return f" {'-' if constant < 0 else '+'} {_number(abs(constant))}" if constant else ""


def _number(value: Decimal) -> str:
    return f"{value.normalize():f}"
