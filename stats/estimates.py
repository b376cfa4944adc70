"""The one estimator: a value for each row, grouped by question, gives a figure and its interval.

The interval is a smoothed Bayesian bootstrap. Each question has a Gamma(1) weight, and made-up
questions, worth one in all, stand for what a small sample may have missed. So 20 right of 20 has
an interval with some width. The estimate itself uses no made-up data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, stdtrit

from blindmark.rubric.measures import RATE, Ends
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.resampling import kinds_of, middle_95, settled, weighted_sums
from blindmark.stats.significance import TINY, SignTest, flip_p
from blindmark.study.settings import Study

_LONGEST_SHORT_SCALE = 10
NO_ROWS = "no row has a value"
ONE_QUESTION = "one question is too few to resample"


@dataclass(frozen=True)
class Estimate:
    """`value` is `total` over `n` rows. Its standard error, `se`, is clustered by question."""

    n: int
    questions: int
    total: float
    value: float | None
    interval: Ends | None
    se: float | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class Gap:
    """The `mean` of the questions' gaps, each counted once. `p` is the sign-flip test's."""

    questions: int
    higher: int
    lower: int
    mean: float | None
    interval: Ends | None
    se: float | None
    p: float | None
    reasons: dict[str, str]


def question_sums(values: Floats, questions: Counts) -> tuple[Floats, Floats]:
    """The total and the number of each question's values, where it has any. NaN is no value."""
    known = ~np.isnan(values)
    sizes = np.bincount(questions[known]).astype(np.float64)
    totals = np.bincount(questions[known], values[known]).astype(np.float64)
    return totals[sizes > 0], sizes[sizes > 0]


def question_means(values: Floats, questions: Counts) -> Floats:
    totals, sizes = question_sums(values, questions)
    return totals / sizes


def held(value: float, draws: Floats) -> Ends:
    """The middle 95% of the draws, stretched to hold the estimate."""
    low, high = middle_95(draws)
    return min(low, value), max(high, value)


def stretched(ends: Ends, values: Floats) -> Ends:
    """Ends that hold the values. One that passes the top shows that there is none, as in a total.

    The next sample may then go further still, so the top is put as far beyond the highest again.

    >>> stretched((0, 5), np.array([1, 4])), stretched((0, 5), np.array([1, 12]))
    ((0, 5), (0, 24.0))
    """
    lowest, highest = settled(np.nanmin(values)), settled(np.nanmax(values))
    return min(ends[0], lowest), 2 * highest if highest > ends[1] else ends[1]


def ratio(sums: Floats) -> Floats:
    return sums[:, 0] / sums[:, 1]


@dataclass(frozen=True)
class Estimator:
    resamples: int = 20_000
    seed: int = 1
    # Whether a value may be below its scale, as a checklist's score may.
    bottomless: bool = False

    @classmethod
    def of(cls, study: Study) -> "Estimator":
        return cls(study.analysis.resamples, study.seed)

    def mean(self, values: Floats, questions: Counts, ends: Ends = RATE) -> Estimate:
        """A rate over all rows, or the mean on a scale that has these `ends`.

        >>> np.round(Estimator().mean(np.ones(20), np.arange(20)).interval, 4)
        array([0.8834, 1.    ])
        """
        totals, sizes = question_sums(values, questions)
        n, total, floor = int(sizes.sum()), settled(totals.sum()), float(ends[0])
        if len(sizes) < 2:
            reasons = _too_few(len(sizes), "value", "interval", "se")
            only = max(total / n, floor) if n else None
            return Estimate(n, len(sizes), total, only, None, None, reasons)
        value, size, ends = total / n, n / len(sizes), stretched(ends, totals / sizes)
        if self.bottomless:  # a sample seldom has the worst
            ends = 2 * ends[0] - ends[1], ends[1]
        made_up = np.array([[end * size, size] for end in ends])
        if (sizes == size).all() and np.isin(totals, made_up[:, 0]).all():
            interval = _jeffreys(value, int((totals == made_up[1, 0]).sum()), len(sizes), ends)
        else:
            units = np.column_stack([totals, sizes])
            interval = self.interval(value, ratio, units, made_up, np.full(2, 1 / 2))
        se = settled(np.sqrt(((totals - value * sizes) ** 2).sum()) / n)
        if self.bottomless or ends[1] - ends[0] > _LONGEST_SHORT_SCALE:
            # A made-up question so far below the rest would pull the upper end down too.
            half = stdtrit(len(sizes) - 1, 0.975) * se * np.sqrt(len(sizes) / (len(sizes) - 1))
            low, high = (settled(np.clip(value + way * half, *ends)) for way in (-1, 1))
            interval = min(interval[0], low), max(interval[1], high)
        value, low, high = (max(each, floor) for each in (value, *interval))
        return Estimate(n, len(sizes), total, value, (low, high), se, {})

    def gap(self, differences: Floats, questions: Counts | None = None, reach: float = 1) -> Gap:
        """With no `questions`, each difference is one question's. `reach` is the widest."""
        if questions is not None:
            differences = question_means(differences, questions)
        gaps = np.sort(differences[~np.isnan(differences)].round(14))
        counts = len(gaps), int((gaps > TINY).sum()), int((gaps < -TINY).sum())
        mean = settled(gaps.mean()) if len(gaps) else None
        if mean is None or len(gaps) < 2:
            reasons = _too_few(len(gaps), "mean", "interval", "se", "p")
            return Gap(*counts, mean, None, None, None, reasons)
        kinds, copies = (tuple(each.tolist()) for each in np.unique(gaps, return_counts=True))
        interval, p = _tested(self, mean, kinds, copies, reach)
        se = settled(gaps.std(ddof=1) / np.sqrt(len(gaps)))
        return Gap(*counts, mean, interval, se, p, {})

    def interval(
        self,
        value: float,
        statistic: Callable[[Floats], Floats],
        units: Floats,
        made_up: Floats,
        shapes: Floats,
    ) -> Ends:
        """The interval of any `statistic` of column sums. `units` has a row for each question."""
        return held(value, statistic(self.sums(units, made_up, shapes)))

    def sums(self, units: Floats, made_up: Floats, shapes: Floats) -> Floats:
        """A row of weighted column sums for each resample."""
        return weighted_sums(*kinds_of(units), made_up, shapes, self.resamples, self.seed)


@lru_cache(maxsize=64)
def _tested(
    estimator: Estimator, mean: float, kinds: Sequence[float], copies: Sequence[int], reach: float
) -> tuple[Ends, float]:
    """The interval and p of so many `copies` of each gap. Readers who agree ask for the same."""
    gaps = np.repeat(kinds, copies)
    units, reach = np.column_stack([gaps, np.ones(len(gaps))]), stretched((0, reach), abs(gaps))[1]
    made_up = np.array([[-reach, 1], [0, 1], [reach, 1]], dtype=np.float64)
    return estimator.interval(mean, ratio, units, made_up, np.full(3, 1 / 3)), flip_p(gaps)


def _too_few(questions: int, estimate: str, *others: str) -> dict[str, str]:
    if questions:
        return dict.fromkeys(others, ONE_QUESTION)
    return dict.fromkeys((estimate, *others), NO_ROWS)


def _jeffreys(value: float, at_top: int, questions: int, ends: Ends) -> Ends:
    """Where every question is at one end or the other, the draws have this closed form."""
    shares = betaincinv(at_top + 0.5, questions - at_top + 0.5, [0.025, 0.975])
    low, high = map(settled, (ends[0] + share * (ends[1] - ends[0]) for share in shares))
    return min(low, value), max(high, value)


def evidence_p(pooled_gap: float, sign: SignTest, flip: Gap) -> float:
    """The p that the built-in rules go by. Both tests must find the gap, and find it above 0."""
    if flip.p is None or flip.mean is None:
        return 1.0
    higher = pooled_gap > 0 and flip.mean > 0 and sign.higher > sign.lower
    return max(sign.p, flip.p) if higher else 1.0
