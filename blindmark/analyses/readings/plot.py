"""The plot of each question's gap, as plain data."""

import math
from collections import Counter
from dataclasses import dataclass

from blindmark.analyses.readers import by_reader
from blindmark.analyses.readings.analysis import Readings
from blindmark.report.document import points
from blindmark.report.render.axis import Axis
from blindmark.text import count

_MOST_COLUMNS = 250


@dataclass(frozen=True)
class QuestionGap:
    """The lowest and highest of the readers' gaps on one question."""

    label: str
    low: float
    high: float

    @property
    def shared(self) -> float:
        """As much of the gap as every reader finds."""
        return max(self.low, 0) + min(self.high, 0)


@dataclass(frozen=True)
class QuestionPlot:
    """`gaps` has each reader's gap on every question. `columns` may be a sample of them."""

    title: str
    note: str
    axis: Axis
    columns: list[QuestionGap]
    gaps: dict[str, list[float]]

    def as_text(self) -> str:
        """For each reader, how many questions have a gap in each band of 25 points."""
        bands = {
            name: Counter(int(math.copysign(math.ceil(round(abs(g) * 4, 9)), g)) for g in gaps)
            for name, gaps in self.gaps.items()
        }
        used = [band for counts in bands.values() for band in counts]
        most = max(n for counts in bands.values() for n in counts.values())
        lines = []
        for name, counts in bands.items():
            lines += ["", f"{name}: questions, by their gap"]
            for band in range(max(used), min(used) - 1, -1):
                label = f"up to {25 * band:+}" if band else "none"
                bar = "█" * math.ceil(30 * counts[band] / most)
                lines.append(f"{label:>10} │{bar} {counts[band]:,}")
        return "\n".join(lines[1:])


def question_plot(results: Readings) -> QuestionPlot | None:
    gaps = {
        name: {id: each.gap for id, each in reading.questions.items() if each.gap is not None}
        for name, reading in by_reader(results, results.spanned).items()
    }
    spans = {id: sorted(each[id] for each in gaps.values()) for id in next(iter(gaps.values()))}
    if not (spans and results.paired):
        return None
    ids = sorted(spans, key=lambda id: -spans[id][0] - spans[id][-1])
    first, second = results.paired.first, results.paired.second
    note = f"{count(len(ids), 'question')}, in order of gap. Above the line, {first} scored higher;"
    note += f" below it, {second} did."
    if any(span[0] != span[-1] for span in spans.values()):
        note += " The pale part of a bar depends on whose marks are used."
    if len(ids) > _MOST_COLUMNS:
        ids = [ids[n * (len(ids) - 1) // (_MOST_COLUMNS - 1)] for n in range(_MOST_COLUMNS)]
        note += f" The bars are {_MOST_COLUMNS} questions, evenly spaced in that order."
    ends = {id: (spans[id][0], spans[id][-1]) for id in ids}
    return QuestionPlot(
        f"The gap on each question, {first} less {second}, in points",
        note,
        Axis.over(end for both in ends.values() for end in both),
        [
            QuestionGap(f"{results.items[id].question} {points(both).text}", *both)
            for id, both in ends.items()
        ],
        {name: list(each.values()) for name, each in gaps.items()},
    )
