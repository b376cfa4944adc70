"""The comparison of two conditions under one reading.

Figures are named for the usual case: `choice` is the first condition, and `open` the second.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from blindmark.rubric.measures import ACCURACY
from blindmark.stats.answers import Answers, Values
from blindmark.stats.arrays import Counts, Floats, Mask, mask
from blindmark.stats.estimates import ONE_QUESTION, Estimate, Gap
from blindmark.stats.figures import Measured, contrast, estimate, question_gaps
from blindmark.stats.marked import Paired
from blindmark.stats.resampling import kinds_of, middle_95, resampled_sums, settled
from blindmark.stats.significance import SignTest, sign_test
from blindmark.study.figures import CHOSEN


@dataclass(frozen=True)
class Pooled:
    """A corrected rate is (accuracy − 1/k) / (1 − 1/k) for k options, and an open rate as it is."""

    pairs: int
    choice: float
    open: float
    gap: float
    choice_corrected: float
    open_corrected: float
    gap_corrected: float


@dataclass(frozen=True)
class Bootstrap:
    """The percentile interval of the questions' mean gap. With few questions it is too narrow."""

    questions: int
    resamples: int
    mean: float
    low: float
    high: float
    at_or_below_zero: float


@dataclass(frozen=True)
class McNemar:
    """The exact test over pairs. It is pooled: it treats answers to one question as independent."""

    choice_only: int
    open_only: int
    p: float


@dataclass(frozen=True)
class MythRates:
    """Over pairs in which the myth was on offer. The rest is the sign test over questions."""

    pairs: int
    choice: float
    open: float
    higher: int
    lower: int
    p: float


@dataclass(frozen=True)
class Figures:
    """`accuracy` is over `n` open responses, and the rest over pairs.

    `reasons` says why a figure is None.
    """

    n: int
    accuracy: float | None
    pooled: Pooled | None
    sign: SignTest | None
    bootstrap: Bootstrap | None
    mcnemar: McNemar | None
    myth: MythRates | None
    reasons: dict[str, str]
    flip: Gap | None = field(default=None, kw_only=True)


class Scores(NamedTuple):
    """For each response, 1 or 0 for whether it is correct and gives the myth; NaN if unknown."""

    correct: Floats
    myth: Floats


def known_pairs(answers: Answers, values: Floats) -> tuple[Counts, Counts]:
    """The pairs that have a value on both sides."""
    first, second = answers.matched
    known = ~np.isnan(values[first] + values[second])
    return first[known], second[known]


def without(scores: Scores, rows: Mask) -> Scores:
    return Scores(*(np.where(rows, np.nan, values) for values in scores))


class Scorer:
    """Gives the scores under any reading."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._size = answers, len(answers.responses)
        # Two conditions are compared on the choices that could be read.
        correct = replace(answers.values(ACCURACY), fixed=answers.chosen(CHOSEN[:1]))
        self._values = correct, _myth_values(answers)

    def under(self, reader: str, rows: Mask) -> Scores:
        return Scores(
            *(np.where(rows, each.of(reader)[: self._size], np.nan) for each in self._values)
        )

    def average(self) -> Scores:
        return Scores(
            *(self._answers.averaged(each).average[: self._size] for each in self._values)
        )

    def readings(self) -> dict[str, Scores]:
        correct, myth = map(self._answers.readings, self._values)
        return {
            name: Scores(correct[name][: self._size], myth[name][: self._size]) for name in correct
        }


def _myth_values(answers: Answers) -> Values:
    """A rubric may spell its mark for the myth in any way."""
    marks, subjects = answers.marks, answers.subjects
    at, value = marks["subject"].to_numpy(), np.full(len(marks), np.nan)
    for part in answers.parts:
        if name := answers.study.rubric_of(part).find("myth"):
            value = np.where(mask(subjects["part"] == part)[at], mask(marks["mark"] == name), value)
    known, readers = ~np.isnan(value), np.asarray(marks["reader"].cat.codes, np.int64)
    side, fixed = subjects["a"].to_numpy()[at], answers.chosen(["myth"])
    return Values(fixed, side[known], readers[known], value[known], answers.study.readers)


def as_measured(answers: Answers, *readings: Floats) -> Measured:
    """Some readings' scores, which go by their places."""
    named = {str(place): each for place, each in enumerate(readings)}
    return Measured(ACCURACY, answers.estimator, answers.items.codes, named)


def accuracy_of(answers: Answers, correct: Floats) -> Estimate:
    [figure] = estimate(as_measured(answers, correct), [np.flatnonzero(answers.main)])
    return figure.readings["0"]


def figures_of(answers: Answers, scores: Scores, accuracy: Estimate | None = None) -> Figures:
    """Pass the `accuracy` if it has been worked out."""
    correct = scores.correct
    accuracy = accuracy or accuracy_of(answers, correct)
    first, second = known_pairs(answers, correct)
    pooled = sign = flip = bootstrap = mcnemar = None
    if len(first):
        gaps = _gaps_by_question(answers, correct)
        pooled, sign = _pooled(answers, correct), sign_test(gaps)
        flip = contrast(as_measured(answers, correct), first, second, matched=True)["0"]
        if answers.study.headline or not answers.in_brief:  # a study's own rules may name it
            bootstrap = _bootstrap(gaps, answers.study.analysis.resamples, answers.study.seed)
        apart = sign_test(correct[first] - correct[second])
        mcnemar = McNemar(apart.higher, apart.lower, apart.p)
    myth = _myth(answers, scores.myth)
    reasons = {}
    if not accuracy.n:
        reasons["accuracy"] = _why_unscored(answers)
    if not myth:
        reasons["myth"] = "the myth needs to be a mark or an option in both conditions"
    if not pooled:
        names = ("pooled", "sign", "flip", "bootstrap", "mcnemar", *(() if myth else ("myth",)))
        reasons |= dict.fromkeys(names, _why_unpaired(answers))
    elif not bootstrap:
        reasons["bootstrap"] = ONE_QUESTION
    tests = (sign, bootstrap, mcnemar, myth)
    return Figures(accuracy.n, accuracy.value, pooled, *tests, reasons, flip=flip)


def _why_unscored(answers: Answers) -> str:
    if not answers.main.any():
        return "there are no open responses"
    if not answers.rubric.correct:
        return "the rubric calls no mark correct"
    return "there is no open response that every reader has marked"


def _why_unpaired(answers: Answers) -> str:
    if answers.paired is None:
        return "there are not two conditions to compare"
    names = (answers.paired.first, answers.paired.second)
    for name in names:
        if name not in answers.conditions.names:
            return f"condition {name} has no responses"
    if answers.main.any() and not answers.rubric.correct:
        return _why_unscored(answers)
    return "no model has a scored answer to one question in both {} and {}".format(*names)


def _pooled(answers: Answers, correct: Floats) -> Pooled:
    first, second = known_pairs(answers, correct)
    options = answers.responses["options"].to_numpy()
    raw, corrected = [], []
    for side in (first, second):
        chance = settled((1 / options[side][options[side] > 0]).sum() / len(side))
        raw.append(float(correct[side].mean()))
        corrected.append((raw[-1] - chance) / (1 - chance) if chance < 1 else 0.0)
    gap = settled((correct[first] - correct[second]).mean())
    return Pooled(
        pairs=len(first),
        choice=raw[0],
        open=raw[1],
        gap=gap,
        choice_corrected=corrected[0],
        open_corrected=corrected[1],
        gap_corrected=settled(corrected[0] - corrected[1]),
    )


def _gaps_by_question(answers: Answers, values: Floats) -> Floats:
    return question_gaps(answers.items.codes, values, *answers.matched, matched=True)


def _bootstrap(gaps: Floats, resamples: int, seed: int) -> Bootstrap | None:
    if len(gaps) < 2:
        return None
    means = resampled_sums(*kinds_of(gaps[:, None]), resamples, seed)[:, 0] / len(gaps)
    low, high = middle_95(means)
    share = float((means.round(12) <= 0).mean())
    return Bootstrap(len(gaps), resamples, settled(gaps.mean()), low, high, share)


def _myth(answers: Answers, myth: Floats) -> MythRates | None:
    first, second = known_pairs(answers, myth)
    if not len(first):
        return None
    sign = sign_test(_gaps_by_question(answers, myth))
    choice, open = float(myth[first].mean()), float(myth[second].mean())
    return MythRates(len(first), choice, open, sign.higher, sign.lower, sign.p)


@dataclass(frozen=True)
class BothWays:
    """One model's answers to one question in two conditions.

    `first` and `second` are primary keys, and `outcome` is a place in `outcomes`.
    """

    paired: Paired
    first: Counts
    second: Counts
    outcome: Counts

    @property
    def outcomes(self) -> tuple[str, ...]:
        only = (f"right only in {name}" for name in (self.paired.first, self.paired.second))
        return (*only, "disputed", "wrong both ways", "right both ways")


def both_ways_of(answers: Answers) -> BothWays | None:
    """Over the rows that every reader marked. An outcome holds under each of their readings."""
    rows, scorer = answers.marked_by(answers.readers), Scorer(answers)
    correct = np.array([scorer.under(reader, rows).correct for reader in answers.readers])
    first, second = known_pairs(answers, correct[0])
    if answers.paired is None or not len(first):
        return None
    one, other = correct[:, first] > 0, correct[:, second] > 0
    tests = [one & ~other, other & ~one, np.zeros_like(one), ~one & ~other, one & other]
    outcome = np.select([test.all(axis=0) for test in tests], range(len(tests)), default=2)
    order, pks = np.argsort(outcome, kind="stable"), answers.responses.index.to_numpy()
    return BothWays(answers.paired, pks[first[order]], pks[second[order]], outcome[order])
