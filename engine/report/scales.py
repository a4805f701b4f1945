"""Where an Axis puts its values, and its ticks. The screen and exported figures share them."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.report.formats import Format, format_value
from engine.report.plot import Axis

_FARTHEST = 1e100  # beyond this a value runs off the edge, as an infinite one does

Tick = tuple[float, str]


def placed(axis: Axis, values: Floats | Sequence[float] | float) -> Floats:
    """Values in the plot's own coordinates. On a log axis 0 lies infinitely far off the edge."""
    array = np.asarray(values, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(array) if axis.log else array


def span(axis: Axis, positions: Sequence[Floats], padding: float, floor: bool) -> tuple[float, float]:
    """The range to show. With `floor`, bars that start at zero stand on the edge."""
    if axis.limits:
        limits = placed(axis, axis.limits)
        if np.isfinite(limits).all() and limits[0] != limits[1]:
            return float(limits[0]), float(limits[1])
    finite = [kept for values in positions if len(kept := values[np.abs(values) < _FARTHEST])]
    low = min((float(values.min()) for values in finite), default=0.0)
    high = max((float(values.max()) for values in finite), default=1.0)
    margin = (high - low) * padding or max(0.5, abs(high) * padding)
    return (low if floor and low == 0 else low - margin), high + margin


def describe(axis: Axis, value: float) -> str:
    if axis.names:
        return axis.names(value)
    return next((label for at, label in axis.ticks if at == value), None) or format_value(value, axis.format)


def ticks(
    axis: Axis, ends: tuple[float, float], size: float, spacing: float, room: Callable[[str], float]
) -> list[Tick]:
    """Those that fit on an axis of this `size`. Automatic ones lie about `spacing` apart; a label needs its `room`."""
    low, high = sorted(ends)
    if high <= low or size <= 0:
        return []
    wanted = max(size / spacing, 2)
    found = axis.ticks or (_log_ticks if axis.log else _even_ticks)(axis, low, high, wanted)
    inside = [(at, text) for value, text in found if low <= (at := float(placed(axis, value))) <= high]
    return _thinned(sorted(inside), size / (high - low), room)


def _thinned(found: list[Tick], scale: float, room: Callable[[str], float]) -> list[Tick]:
    """Every so many ticks, so that labels do not touch. The last stays, as it may name a folded tail."""

    def apart(first: Tick, second: Tick) -> bool:
        return (second[0] - first[0]) * scale >= (room(first[1]) + room(second[1])) / 2

    for step in (1, 2, 5, 10, 20, 50, 100, 1000):
        kept = [tick for tick in found[:-1:step] if step == 1 or apart(tick, found[-1])] + found[-1:]
        if all(apart(*pair) for pair in pairwise(kept)):
            return kept
    return found[-1:]


def _even_ticks(axis: Axis, low: float, high: float, wanted: float) -> list[Tick]:
    rough = (high - low) / wanted
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(multiple for multiple in (1, 2, 5, 10, 20) if multiple * power >= rough)
    if axis.format is Format.WHOLE:
        step = max(step, 1)
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(multiple * step, _tick_text(axis, multiple * step, step)) for multiple in multiples]


def _log_ticks(axis: Axis, low: float, high: float, wanted: float) -> list[Tick]:
    low, high = max(low, -300), min(high, 300)
    if high - low < 0.9:
        return _even_ticks(axis, 10**low, 10**high, wanted)
    multiples = (1, 2, 5) if (high - low) * 3 <= wanted * 1.5 else (1,)
    powers = [10.0**exponent for exponent in range(math.floor(low), math.ceil(high) + 1)]
    return [(each * power, _tick_text(axis, each * power, power)) for power in powers for each in multiples]


def _tick_text(axis: Axis, value: float, step: float) -> str:
    scale, unit = (100, "%") if axis.format in (Format.PERCENT, Format.CHANGE) else (1, "")
    digits = max(0, -math.floor(math.log10(step * scale) + 1e-9))
    shown = value * scale
    text = f"{shown:.3g}" if digits > 6 or abs(shown) >= 1e9 else f"{shown:z,.{digits}f}"
    return text.replace("-", "−") + unit
