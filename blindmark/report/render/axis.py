"""The scale of a plot."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from blindmark.report.document import Plot, Unit, points


@dataclass(frozen=True)
class Axis:
    """Round ticks, as raw values."""

    ticks: tuple[float, ...]
    unit: Unit

    @classmethod
    def over(cls, values: Iterable[float], unit: Unit = points) -> "Axis":
        """An axis of differences includes zero.

        >>> Axis.over([0.019, 0.096]).ticks
        (0.0, 0.02, 0.04, 0.06, 0.08, 0.1)
        """
        ends = [round(unit.scale * value, 6) for value in (*values, *([0] if unit.signed else []))]
        low, high = (min(ends), max(ends)) if min(ends) < max(ends) else (ends[0] - 1, ends[0] + 1)
        size = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(size * each for each in (1, 2, 5, 10) if high - low <= 5.001 * size * each)
        steps = range(math.floor(round(low / step, 6)), math.ceil(round(high / step, 6)) + 1)
        return cls(tuple(round(n * step / unit.scale, 12) for n in steps), unit)

    @classmethod
    def of(cls, plot: Plot) -> "Axis":
        ends = [end for row in plot.rows for pair in (row.span, row.interval) for end in pair or ()]
        return cls.over([*ends, *plot.holds], plot.unit)

    def place(self, value: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def label(self, tick: float) -> str:
        return format(self.unit.scale * tick, "+g" if self.unit.signed and tick else "g")


def drawn(plot: Plot, width: int = 41) -> str:
    """A plot in text. Its labels come last, where their lengths move nothing."""
    axis = Axis.of(plot)

    def at(value: float) -> int:
        return round(axis.place(value) * (width - 1))

    lines = []
    for row in plot.rows:
        line = [" "] * width
        zero = (0, 0) if plot.unit.signed else None
        for ends, sign in ((row.interval, "─"), (zero, "│"), (row.span, "●")):
            if ends:
                line[at(ends[0]) : at(ends[1]) + 1] = sign * (at(ends[1]) - at(ends[0]) + 1)
        label = " ".join(", ".join(filter(None, [row.group, row.label])).split())
        lines.append(f"{''.join(line)}  {': '.join(filter(None, [label, row.figures(plot.unit)]))}")
    ticks = {at(tick): axis.label(tick) for tick in axis.ticks}
    labels = ""
    for place, label in ticks.items():
        labels = labels.ljust(place) + label
    rule = "".join("┬" if place in ticks else "─" for place in range(width))
    return "\n".join([*lines, rule, labels, plot.axis])
