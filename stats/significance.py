"""Exact and Monte Carlo tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from math import factorial, lcm

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from blindmark.stats.arrays import Counts, Floats, Mask
from blindmark.stats.resampling import DRAWN_SINGLY, kinds_of, stream

TINY = 1e-9
# The transform's own rounding hides anything smaller, so no p is given as less.
SMALLEST_P = 1e-12

# By Hoeffding's bound, a sum strays this many times the root of its terms' squared ranges from its
# mean less than once in 10^14.
_FURTHEST = 4.1
_MOST_WORK = 1 << 23
_GRID = 1 << 16


def sum_p(values: Floats, chances: Floats, observed: Floats) -> float:
    """The chance of a sum at least as far from its mean as that of the `observed` values.

    Question i adds `values[i, j]` with `chances[i, j]`. Values are scaled to whole numbers. If
    those would be too large they are rounded, and the test is exact for the rounded values.

    >>> sum_p(np.array([[0.0, 1]] * 4), np.full((4, 2), 0.5), np.ones(4))
    0.125
    """
    least = values.min(axis=1)
    values, observed = values - least[:, None], observed - least
    kinds, copies = kinds_of(np.hstack([values.round(14), chances]))
    steps, chances = np.hsplit(kinds, 2)
    width = _width(steps, copies)
    if width < TINY:
        return 1.0
    scale = _whole(steps, max(_GRID, _MOST_WORK / len(kinds)) / width) or _GRID / width
    kinds, copies = kinds_of(np.hstack([np.rint(steps * scale), chances]), copies)
    steps, chances = np.hsplit(kinds, 2)
    size = 1 << int(_width(steps, copies) + 2).bit_length()
    transform = np.ones(size // 2 + 1, dtype=np.complex128)
    for at, chance, times in zip(steps.astype(np.int64), chances, copies.tolist(), strict=True):
        transform *= np.fft.rfft(np.bincount(at, chance, size)) ** int(times)
    # The sums wrap round, so each place stands for the one that is nearest to the middle.
    mean, top = float(copies @ (steps * chances).sum(axis=1)), copies @ steps.max(axis=1)
    start = 0 if top < size else int(mean) - size // 2
    sums = (np.arange(size) - start) % size + start
    distance = abs(np.rint(observed.round(14) * scale).sum() - mean)
    as_far = np.abs(sums - mean) >= distance - TINY * max(1, mean / 1000)
    p = float(np.fft.irfft(transform, size)[as_far].sum())
    return min(1.0, max(SMALLEST_P, round(p, 12)))


def _width(steps: Floats, copies: Floats) -> float:
    """The range that holds the sum."""
    ranges = steps.max(axis=1)
    return float(min(copies @ ranges, 2 * _FURTHEST * np.sqrt(copies @ ranges**2)))


def _whole(values: Floats, most: float) -> int | None:
    """The least factor that makes every value whole, if there is one up to `most`."""
    factor = 1
    while (apart := np.abs(values * factor - np.rint(values * factor)) > TINY * factor).any():
        fraction = Fraction(values[apart][0]).limit_denominator(1_000_000)
        before, factor = factor, lcm(factor, fraction.denominator)
        if factor == before or factor > most:
            return None
    return factor if factor <= most else None


ALPHA = 0.05

_SIMULATIONS, _BRANCH = 20_000, 2
_ORDERS = 5040  # every order of up to seven places comes equally often among this many


@dataclass(frozen=True)
class SignTest:
    higher: int
    lower: int
    tied: int
    p: float


def sign_test(differences: ArrayLike) -> SignTest:
    """The exact two-sided sign test, with ties dropped.

    >>> round(sign_test([1] * 15 + [-1] * 4 + [0] * 25).p, 4)
    0.0192
    """
    values = np.asarray(differences, dtype=np.float64)
    higher, lower = int((values > TINY).sum()), int((values < -TINY).sum())
    fewer, n = min(higher, lower), higher + lower
    p = 1.0 if n - 2 * fewer < 2 else 2 * float(bdtr(fewer, n, 0.5))
    return SignTest(higher, lower, len(values) - n, p)


def flip_p(differences: ArrayLike) -> float:
    """The sign-flip test: the share of all ways of signing them that sum as far from 0.

    >>> flip_p([0.5, 0.4, 0.3, 0.2, -0.1])
    0.125
    """
    gaps = np.asarray(differences, dtype=np.float64)
    gaps = gaps[np.abs(gaps) > TINY]
    either = np.column_stack([np.zeros(len(gaps)), np.abs(gaps)])
    return sum_p(either, np.full(either.shape, 0.5), gaps.clip(0)) if len(gaps) else 1.0


def fisher_p(right: int, n: int, other_right: int, other_n: int) -> float | None:
    """Fisher's exact two-sided test of two rates; None if either has no rows.

    >>> round(fisher_p(9, 15, 279, 374), 4)
    0.2313
    """
    if not (n and other_n):
        return None
    from scipy.stats import fisher_exact

    return float(fisher_exact([[right, n - right], [other_right, other_n - other_right]]).pvalue)


def stratified_p(hits: Floats, drawn: Floats, right: Floats, rows: Floats) -> float | None:
    """Fisher's test within each question, summed (Birch 1964); None if none has both kinds of row.

    Of a question's `rows`, `right` are right and `drawn` are of one kind; `hits` are both.
    """
    mixed = (drawn > 0) & (drawn < rows)
    if not mixed.any():
        return None
    return sum_p(*_hypergeometric(np.column_stack([drawn, right, rows])[mixed]), hits[mixed])


def _hypergeometric(counts: Floats) -> tuple[Floats, Floats]:
    """For each row of (drawn, right, all): the hits that there could be, and their chances."""
    from scipy.stats import hypergeom

    kinds, at = np.unique(counts, axis=0, return_inverse=True)
    drawn, right, rows = kinds.T[:, :, None]
    least, most = np.maximum(0, drawn + right - rows), np.minimum(drawn, right)
    hits = least + np.arange((most - least).max() + 1)
    return np.minimum(hits, most)[at], hypergeom.pmf(hits, rows, right, drawn)[at]


@dataclass(frozen=True)
class Split:
    """How often each place was taken, and how often it would be if all were equally likely.

    `p` takes every pick as independent. `p_by_question` does not, and is None for one question.
    """

    n: int
    counts: tuple[int, ...]
    expected: tuple[float, ...]
    p: float
    p_by_question: float | None = field(default=None, kw_only=True)


def even_split(
    places: ArrayLike, offered: ArrayLike, questions: ArrayLike, seed: int
) -> Split | None:
    """Pearson's chi-square against an even split, with a simulated p (Hope 1968).

    Each pick has its place, from 0, the number of places that it had to choose from, and the
    number of its question.

    >>> even_split([0] * 4 + [1] * 4 + [2] * 3, [3] * 11, range(11), seed=1).p
    1.0
    """
    place, among, question = (np.asarray(each, np.int64) for each in (places, offered, questions))
    sizes, picks = np.unique(among, return_counts=True)
    if not len(sizes):
        return None
    counts = np.bincount(place, minlength=sizes[-1])
    random, asked = stream(seed), np.bincount(question)
    expected = np.zeros(len(counts))
    simulated, relabelled = np.zeros((2, _SIMULATIONS, len(counts)))
    for size, n in zip(sizes.tolist(), picks, strict=True):
        expected[:size] += n / size
        simulated[:, :size] += random.multinomial(n, [1 / size] * size, _SIMULATIONS)
        if asked.max() > 1:
            cells = np.bincount((question * size + place)[among == size], None, len(asked) * size)
            relabelled[:, :size] += _relabelled(cells.reshape(-1, size).astype(np.float64), seed)

    def p_among(totals: Floats) -> float:
        observed = ((counts - expected) ** 2 / expected).sum()
        distances = sum(
            (each - due) ** 2 / due for each, due in zip(totals.T, expected, strict=True)
        )
        return (1 + int(np.count_nonzero(distances >= observed - TINY))) / (1 + _SIMULATIONS)

    p = p_among(simulated)
    by_question = p_among(relabelled) if asked.max() > 1 else p
    return Split(
        len(place),
        tuple(counts.tolist()),
        tuple(expected.tolist()),
        p,
        p_by_question=by_question if np.count_nonzero(asked) > 1 else None,
    )


def _relabelled(cells: Floats, seed: int) -> Floats:
    """The places' totals in each simulation, with each question's places put in a random order."""
    size = cells.shape[1]
    kinds, copies = kinds_of(np.sort(cells[cells.any(axis=1)], axis=1))
    uneven_first = np.argsort(-(size * (kinds**2).sum(1) - kinds.sum(1) ** 2), kind="stable")
    cells = np.repeat(kinds[uneven_first], copies[uneven_first].astype(np.int64), axis=0)
    orders, totals = _orders(size, seed), np.zeros((_SIMULATIONS, size), np.int32)
    for place, row in enumerate(cells[:DRAWN_SINGLY].astype(np.int32)):
        totals += row.take(orders).take(_picks(place, seed), axis=0)
    if not len(rest := cells[DRAWN_SINGLY:]):
        return totals.astype(np.float64)
    # The many that are left sum to a normal with their own mean and spread.
    noise = stream(seed, _BRANCH, size, 0).standard_normal(totals.shape)
    noise -= noise.mean(axis=1, keepdims=True)
    summed: Floats = totals + rest.sum() / size + noise * np.sqrt(rest.var(axis=1, ddof=1).sum())
    return summed


@lru_cache(maxsize=8)
def _orders(size: int, seed: int) -> Counts:
    if _ORDERS % factorial(size):
        return stream(seed, _BRANCH, size, 1).random_sample((_ORDERS, size)).argsort(axis=1)
    return np.resize(np.array(list(permutations(range(size)))), (_ORDERS, size))


@lru_cache(maxsize=DRAWN_SINGLY)
def _picks(place: int, seed: int) -> Counts:
    """One question's order in each simulation."""
    drawn = stream(seed, _BRANCH, place, 2).randint(_ORDERS, size=_SIMULATIONS, dtype=np.int32)
    return drawn.astype(np.int64)


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction, over the tests that could be made.

    >>> holm([0.04, 0.01, None, 0.5])
    [0.08, 0.03, None, 0.5]
    """
    made = sorted((p, place) for place, p in enumerate(ps) if p is not None)
    corrected: list[float | None] = [None] * len(ps)
    floor = 0.0
    for rank, (p, place) in enumerate(made):
        corrected[place] = floor = max(floor, min(1.0, (len(made) - rank) * p))
    return corrected


def rate(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def hedge_p(correct: Floats, hedged: Mask, questions: Counts) -> float | None:
    """Hedged answers against plain ones, by question: a hard one draws both hedges and misses."""
    weights = (correct * hedged, hedged, correct, np.ones(len(correct)))
    hits, drawn, right, rows = (np.bincount(questions, each).astype(np.float64) for each in weights)
    if rows.max() > 1:
        return stratified_p(hits, drawn, right, rows)
    hit, n = int(hits.sum()), int(drawn.sum())
    return fisher_p(hit, n, int(right.sum()) - hit, len(correct) - n)
