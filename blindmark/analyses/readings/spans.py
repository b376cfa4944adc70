"""What several readings leave open: the span between them, and the envelope around the disputes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blindmark.analyses.readings.paired import Figures, Scores, as_measured, figures_of, known_pairs
from blindmark.stats.answers import Answers
from blindmark.stats.figures import Ranges, at_the_ends, envelope, span_of

# These never move back as disputes are settled one way, so their ends are their extremes.
_BOUNDED = {
    "pooled": (
        *("choice", "open", "gap"),
        *("choice_corrected", "open_corrected", "gap_corrected"),
    ),
    "sign": ("higher", "lower", "p"),
    "flip": ("mean",),
    "mcnemar": ("choice_only", "open_only", "p"),
    "myth": ("choice", "open", "p"),
}


@dataclass(frozen=True)
class CameApart:
    """Pairs that every reader has correct in one condition and wrong in the other."""

    pairs: int
    choice_only: int
    open_only: int


def came_apart(answers: Answers, readings: Sequence[Scores]) -> CameApart | None:
    first, second = known_pairs(answers, readings[0].correct)
    if not len(first):
        return None
    gaps = np.array([each.correct[first] - each.correct[second] for each in readings])
    return CameApart(len(first), int((gaps > 0).all(0).sum()), int((gaps < 0).all(0).sum()))


def ends_of(answers: Answers, readings: Sequence[Scores]) -> tuple[Figures, Figures]:
    """The figures with every dispute settled so as to lower the gap, and so as to raise it."""
    others = np.delete(np.arange(len(answers.responses)), answers.matched[0])
    correct, myth = (at_the_ends(each, others) for each in zip(*readings, strict=True))
    low, high = (figures_of(answers, Scores(*end)) for end in zip(correct, myth, strict=True))
    return low, high


def envelope_of(answers: Answers, readings: Sequence[Scores], ends: Sequence[Figures]) -> Ranges:
    """The range of each main figure over every way of settling the disputed rows."""
    measured = as_measured(answers, *(each.correct for each in readings))
    ranges: Ranges = {"accuracy": envelope(measured, np.flatnonzero(answers.main))}
    spans = span_of(ends)
    for group, names in _BOUNDED.items():
        ranges[group] = spans[group] and {name: spans[group][name] for name in names}
        # A test that leans one way at one end and the other way at the other is level in between.
        if spans[group] and "p" in names and _lean(ends[0], group) * _lean(ends[1], group) < 0:
            ranges[group]["p"] = (spans[group]["p"][0], 1.0)
    return ranges


def _lean(figures: Figures, group: str) -> int:
    test = getattr(figures, group)
    if group == "mcnemar":
        return int(test.choice_only - test.open_only)
    return int(test.higher - test.lower)
