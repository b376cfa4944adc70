"""Chance-corrected agreement. Marks are numbered from 0, and -1 is no mark.

Each coefficient is None where its expected disagreement is nil, as when only one mark is used.
"""

from collections.abc import Sequence

import numpy as np

from blindmark.rubric.measures import Weights
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.resampling import product, settled

_MOST_MADE_UP = 100


def confusion(first: Counts, second: Counts, marks: int) -> Counts:
    return np.bincount(first * marks + second, minlength=marks * marks).reshape(marks, marks)


def costs_of(marks: int, weights: Weights | None, values: Sequence[float] | None = None) -> Floats:
    """What each disagreement costs. With no `values`, a mark's value is its place."""
    at = np.arange(marks) if values is None else np.array(values)
    steps = np.abs(np.subtract.outer(at, at)).astype(np.float64)
    return 1 - np.eye(marks) if weights is None else steps ** (2 if weights == "quadratic" else 1)


def cohen_kappa(
    table: Counts, weights: Weights | None = None, values: Sequence[float] | None = None
) -> float | None:
    """Cohen's kappa (1960), or weighted kappa (1968), of a confusion table.

    >>> cohen_kappa(np.array([[20, 5], [10, 15]]))
    0.4
    """
    if table.diagonal().max(initial=0) == table.sum():
        return None
    if weights and values is None:
        # It weights by place alone, and takes longer to load than most studies do to analyse.
        from sklearn.metrics import cohen_kappa_score

        cells, scale = table.nonzero(), np.arange(len(table))
        return settled(
            cohen_kappa_score(*cells, labels=scale, weights=weights, sample_weight=table[cells])
        )
    costs = costs_of(len(table), weights, values)
    sums = np.concatenate([[(table * costs).sum()], table.sum(axis=1), table.sum(axis=0)])
    return settled(kappas(sums[None], costs)[0])


def kappa_units(first: Counts, second: Counts, questions: Counts, costs: Floats) -> Floats:
    """All that kappa needs of each question: its cost, then each reader's count of each mark."""
    marks, cost = len(costs), np.bincount(questions, costs[first, second])
    margins = [
        np.bincount(questions * marks + given, minlength=len(cost) * marks).reshape(-1, marks)
        for given in (first, second)
    ]
    units: Floats = np.column_stack([cost, *margins])[margins[0].any(axis=1)]
    return units


def made_up_units(table: Counts, costs: Floats, size: float) -> tuple[Floats, Floats]:
    """A question of `size` rows for each cell of the marks in use, and its Gamma shape.

    The cells that agree share a half, and so do the rest. Of very many, an even sample is taken.
    """
    used = np.flatnonzero(table.sum(axis=0) + table.sum(axis=1))
    cells = np.array(np.meshgrid(used, used)).reshape(2, -1).T
    halves = [cells[(cells[:, 0] == cells[:, 1]) == agreeing] for agreeing in (True, False)]
    halves = [half[:: -(-len(half) // _MOST_MADE_UP)] for half in halves]
    first, second = np.vstack(halves).T
    shapes = np.concatenate([np.full(len(half), 0.5 / len(half)) for half in halves])
    return size * kappa_units(first, second, np.arange(len(first)), costs), shapes


def kappas(sums: Floats, costs: Floats) -> Floats:
    """The kappa of each row of summed units, NaN where it is undefined."""
    first, second = np.vsplit(sums.T[1:], 2)
    by_chance = (product(costs, first) * second).sum(axis=0)
    observed = sums[:, 0] * first.sum(axis=0)
    found: Floats = 1 - observed / np.where(by_chance > 0, by_chance, np.nan)
    return found


def tallies(codes: Counts, marks: int) -> tuple[Floats, Counts]:
    """For each distinct row, how many readers gave each mark; and how common the row is."""
    number = np.zeros(len(codes), dtype=np.int64)
    for column in codes.T:  # much quicker than np.unique(axis=0)
        if number.max(initial=0) >> 50:
            number = np.unique(number, return_inverse=True)[1]
        number = number * (marks + 1) + column + 1
    _, example, copies = np.unique(number, return_index=True, return_counts=True)
    counts = (codes[example, :, None] == np.arange(marks)).sum(axis=1)
    return counts.astype(np.float64), copies


def krippendorff_alpha(counts: Floats, copies: Counts, *, ordinal: bool = False) -> float | None:
    """Krippendorff's alpha (2011), from the tallies of rows that have two marks or more.

    >>> krippendorff_alpha(np.array([[2.0, 0], [0, 2], [1, 1]]), np.array([5, 1, 4]))
    0.095238095238
    """
    weighted = counts * (copies / (counts.sum(axis=1) - 1))[:, None]
    totals = copies @ counts
    if np.count_nonzero(totals) < 2:
        return None
    ranks = totals.cumsum() - totals / 2
    apart = np.subtract.outer(ranks, ranks) ** 2 if ordinal else costs_of(len(totals), None)
    observed = (weighted.T @ counts * apart).sum()
    return settled(1 - (totals.sum() - 1) * observed / (totals @ apart @ totals))


def fleiss_kappa(counts: Floats, copies: Counts) -> float | None:
    """Fleiss' kappa (1971), from the tallies of rows that every reader marked."""
    if np.count_nonzero(copies @ counts) < 2:
        return None
    observed, shares = _observed_and_shares(counts, copies)
    return _beyond_chance(observed, float(shares @ shares))


def gwet_ac1(counts: Floats, copies: Counts) -> float | None:
    """Gwet's AC1 (2008) over the marks in use, from rows that have two marks or more."""
    used = np.count_nonzero(copies @ counts)
    if used < 2:
        return None
    observed, shares = _observed_and_shares(counts, copies)
    return _beyond_chance(observed, float(shares @ (1 - shares) / (used - 1)))


def _observed_and_shares(counts: Floats, copies: Counts) -> tuple[float, Floats]:
    readers = counts.sum(axis=1)
    agreeing = (counts * (counts - 1)).sum(axis=1) / (readers * (readers - 1))
    shares = np.average(counts / readers[:, None], axis=0, weights=copies)
    return float(np.average(agreeing, weights=copies)), shares


def _beyond_chance(observed: float, chance: float) -> float:
    return settled((observed - chance) / (1 - chance))
