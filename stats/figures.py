"""Every figure and gap: `estimate` and `contrast`, over each reading's value for some rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import comb

from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import (
    NO_ROWS,
    ONE_QUESTION,
    Estimate,
    Estimator,
    Gap,
    question_means,
)
from blindmark.stats.resampling import settled
from blindmark.text import count

AVERAGE, EACH = "average", "each"
_FEWEST_ROWS = 10
# The shape of a result, with a (lowest, highest) pair in place of each number.
Ranges = dict[str, Any]
# A name to break down by, and a group's value for it. None stands for rows that have no value.
Labels = dict[str, str | None]


@dataclass(frozen=True)
class Basis:
    """What figures rest on: `rows`, of the `marked` ones that any reader has marked.

    Under ten rows that are also under half are not `enough`: they may be only the hard cases.
    """

    rows: int = 0
    marked: int = 0
    enough: bool = True

    @classmethod
    def of(cls, rows: int, marked: int) -> "Basis":
        return cls(rows, marked, rows >= _FEWEST_ROWS or 2 * rows >= marked)

    @property
    def shortfall(self) -> str:
        marked = count(self.marked, "marked answer")
        return f"only {self.rows:,} of the {marked} had all the readers that they need"


class Given(NamedTuple):
    """Marks as values, one to a line: `reader[i]` gave row `row[i]` a `value[i]`."""

    row: Counts
    reader: Counts
    value: Floats


NOT_GIVEN = Given(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


@dataclass(frozen=True)
class Measured:
    """Each reading's value for each of some rows, and the question that each row belongs to.

    `lacking` says why a value may be NaN. Readings that stand `apart` are in no span. `average`
    has each row's mean of the marks that were `given`, or its value as a choice.
    """

    measure: Measure
    estimator: Estimator
    questions: Counts
    readings: Mapping[str, Floats]
    lacking: str = NO_ROWS
    basis: Basis = field(default_factory=Basis)
    apart: tuple[str, ...] = ()
    average: Floats | None = None
    given: Given = NOT_GIVEN

    @property
    def spanned(self) -> dict[str, Floats]:
        return {name: each for name, each in self.readings.items() if name not in self.apart}

    @property
    def averaged(self) -> "Measured":
        """With the readers' average as its one reading."""
        average = (
            np.mean([*self.spanned.values()], axis=0) if self.average is None else self.average
        )
        return replace(self, readings={AVERAGE: average}, apart=(), average=None)

    def mapped(self, function: Callable[[Floats], Floats]) -> "Measured":
        """With other values, which are made from each reading's and are no longer marks."""
        readings = {name: function(each) for name, each in self.readings.items()}
        average = None if self.average is None else function(self.average)
        return replace(self, readings=readings, average=average, given=NOT_GIVEN)


@dataclass(frozen=True)
class Groups:
    """Rows sorted into groups: `rows[i]` is in group `codes[i]`. A row may be in several."""

    by: tuple[str, ...]
    labels: Sequence[Labels]
    rows: Counts
    codes: Counts

    def __iter__(self) -> Iterator[Counts]:
        order = np.argsort(self.codes, kind="stable")
        starts = np.searchsorted(self.codes[order], np.arange(len(self.labels) + 1))
        return iter(np.split(self.rows[order], starts)[1:-1])


@dataclass(frozen=True)
class Figure:
    """One figure under each reading, and as the readers' `average`.

    `span` runs from the lowest reading to the highest, and `interval` covers every reading's.
    `reasons` says why either is None.
    """

    span: Ends | None
    interval: Ends | None
    readings: dict[str, Estimate]
    reasons: dict[str, str]
    average: Estimate | None = field(default=None, kw_only=True)

    @staticmethod
    def of(
        readings: Mapping[str, Estimate],
        lacking: str,
        apart: Collection[str] = (),
        average: Estimate | None = None,
    ) -> "Figure":
        spanned = [each for name, each in readings.items() if name not in apart]
        span = span_of([each.value for each in spanned])
        interval = span_of([each.interval for each in spanned])
        reasons = {} if span else {"span": lacking}
        if not interval:
            reasons["interval"] = ONE_QUESTION if span else lacking
        return Figure(span, interval, dict(readings), reasons, average=average)

    def leading(self, calls: str) -> tuple[Ends | None, Ends | None]:
        """The ends of the figure that leads, which are one for the average, and its interval."""
        if calls == AVERAGE and (average := self.average):
            return span_of([average.value]), average.interval
        return self.span, self.interval


def estimate(measured: Measured, by: Iterable[Counts] | None = None) -> list[Figure]:
    """The figure for each group of rows, or for all of them: a rate, a mean or a win rate."""

    def mean(values: Floats, rows: Counts) -> Estimate:
        return measured.estimator.mean(
            values[rows], measured.questions[rows], measured.measure.ends
        )

    return [
        Figure.of(
            {name: mean(values, rows) for name, values in measured.readings.items()},
            measured.lacking,
            measured.apart,
            None if measured.average is None else mean(measured.average, rows),
        )
        for rows in ([np.arange(len(measured.questions))] if by is None else by)
    ]


def contrast(
    measured: Measured, first: Counts, second: Counts, *, matched: bool = False
) -> dict[str, Gap]:
    """The first rows less the second under each reading, on the questions that both have.

    If they are `matched` one to one, a row counts only where its fellow has a value too.
    """
    return {
        name: measured.estimator.gap(
            question_gaps(measured.questions, values, first, second, matched=matched),
            reach=measured.measure.reach,
        )
        for name, values in measured.readings.items()
    }


def question_gaps(
    questions: Counts, values: Floats, first: Counts, second: Counts, *, matched: bool = False
) -> Floats:
    """What `contrast` averages: the gap on each question that has one."""
    if matched:
        return question_means(values[first] - values[second], questions[first])
    size = int(max(questions[rows].max(initial=0) for rows in (first, second))) + 1

    def means(rows: Counts) -> Floats:
        rows = rows[~np.isnan(values[rows])]
        tries = np.bincount(questions[rows], minlength=size)
        return np.bincount(questions[rows], values[rows], size) / np.where(tries, tries, np.nan)

    gaps = means(first) - means(second)
    return gaps[~np.isnan(gaps)]


def at_the_ends(readings: Iterable[Floats], lowered: Counts | None = None) -> tuple[Floats, Floats]:
    """The rows' values with every dispute settled to lower a figure, and then to raise it.

    In a gap, the rows that are taken away are `lowered` to raise it.
    """
    stacked = np.array(list(readings))
    low, high = stacked.min(axis=0), stacked.max(axis=0)
    if lowered is not None:
        low[lowered], high[lowered] = high[lowered], low[lowered]
    return low, high


def envelope(measured: Measured, first: Counts, second: Counts | None = None) -> Ends | None:
    """The range of a figure, or of a gap, over every way of settling the disputed rows."""
    rows = first if second is None else np.append(first, second)
    own, others = np.arange(len(first)), np.arange(len(first), len(rows))
    ends = []
    for values in at_the_ends((each[rows] for each in measured.spanned.values()), others):
        if second is not None:
            values = question_gaps(measured.questions[rows], values, own, others)
        if np.isnan(values).all():
            return None
        ends.append(settled(np.nanmean(values)))
    return ends[0], ends[1]


_NOT_SPANNED = frozenset({"reasons", "flagged", "questions"})


def span_of(readings: Sequence[Any]) -> Any:
    """The lowest and highest of each figure, or None where any reading lacks it.

    Intervals give the one that covers them all.

    >>> span_of([{"p": 0.3, "q": 1}, {"p": 0.1, "q": None}])
    {'p': (0.1, 0.3), 'q': None}
    """
    if any(each is None for each in readings):
        return None
    if is_dataclass(readings[0]):
        names = [f.name for f in fields(readings[0]) if f.name not in _NOT_SPANNED]
        return {name: span_of([getattr(each, name) for each in readings]) for name in names}
    if isinstance(readings[0], dict):
        return {key: span_of([each.get(key) for each in readings]) for key in readings[0]}
    if isinstance(readings[0], tuple):
        return min(low for low, _ in readings), max(high for _, high in readings)
    return min(readings), max(readings)


def every_time(measured: Measured, tried: Counts, times: int) -> Measured:
    """The chance that so many `times` all count, drawn from the rows that share a `tried` number.

    That is C(c, K) / C(n, K) for c of n (Yao and others 2024). It stands on the first of those
    rows, and is NaN with fewer rows than times.
    """

    def chances(values: Floats) -> Floats:
        known, found = np.flatnonzero(~np.isnan(values)), np.full(len(values), np.nan)
        _, first, group, sizes = np.unique(tried[known], True, True, True)
        # The sums of the products of each k values, from the sums of powers (Newton's identities).
        powers = [np.bincount(group, values[known] ** k) for k in range(1, times + 1)]
        products = [np.ones(len(sizes))]
        for k in range(1, times + 1):
            terms = [(-1) ** i * products[k - 1 - i] * powers[i] for i in range(k)]
            products.append(np.sum(terms, axis=0) / k)
        enough = sizes >= times
        found[known[first[enough]]] = (products[-1][enough] / comb(sizes[enough], times)).round(12)
        return found

    return measured.mapped(chances)
