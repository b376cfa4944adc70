"""Resampled column sums, from one row of counts for each question.

`weighted_sums` is the Bayesian bootstrap (Rubin 1981), and `resampled_sums` the plain one (Efron
and Tibshirani 1993).
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blindmark.stats.arrays import Counts, Floats

_CELLS_AT_ONCE = 1 << 18
# Drawing how often each kind of unit comes up costs about this many single draws.
_COST_OF_A_KIND = 8
# Past this many kinds of unit, the most ordinary ones are drawn together, as one normal sum.
DRAWN_SINGLY = 64
_RESAMPLED_SINGLY = 1000
# From this shape on, Wilson and Hilferty's cube of a normal is nearer to a Gamma than 20,000
# draws could tell.
_LARGE_SHAPE = 5
_LONGEST_KEPT, _MOST_CELLS_KEPT = 50_000, 2_000_000
_WEIGHTS, _NOISE = 0, 1


def stream(seed: int, *branch: int) -> np.random.RandomState:
    """NumPy promises that this generator's numbers never change, which its newer ones may."""
    return np.random.RandomState([*(seed >> shift & 0xFFFFFFFF for shift in (0, 32)), *branch])


def kinds_of(units: Floats, copies: Floats | None = None) -> tuple[Floats, Floats]:
    """The distinct rows in sorted order, so that no result depends on names or on row order."""
    order = np.lexsort(units.T[::-1])
    units = units[order]
    starts = np.flatnonzero(np.append(True, (units[1:] != units[:-1]).any(axis=1)))
    each = np.ones(len(units)) if copies is None else copies[order]
    return units[starts], np.add.reduceat(each, starts)


def product(left: Floats, right: Floats) -> Floats:
    """Not `@`, whose threads make it many times slower on a busy machine."""
    result: Floats = np.einsum("ij,jk->ik", left, right)
    return result


def weighted_sums(
    kinds: Floats, shapes: Floats, made_up: Floats, made_up_shapes: Floats, size: int, seed: int
) -> Floats:
    """The column sums of each of `size` draws, in which a row's weight is Gamma(its shape)."""
    single = _least_ordinary(kinds, shapes, DRAWN_SINGLY)
    rows, row_shapes = kinds_of(
        np.vstack([kinds[single], made_up]), np.append(shapes[single], made_up_shapes)
    )
    sums = np.zeros((kinds.shape[1], size))
    for place, (row, shape) in enumerate(zip(rows, row_shapes.tolist(), strict=True)):
        weights = _gamma(shape, place, size, seed)
        for column in row.nonzero()[0]:
            sums[column] += row[column] * weights
    if not single.all():
        rest, weight = kinds[~single], shapes[~single]
        sums += (weight @ rest)[:, None] + _noise(rest, weight, size, seed)
    return sums.T


def _gamma(shape: float, place: int, size: int, seed: int) -> Floats:
    if shape < _LARGE_SHAPE:
        return _variates(shape, size, seed, _WEIGHTS, place)
    normals = _variates(None, size, seed, _WEIGHTS, place)
    root: Floats = normals / (3 * shape**0.5) + (1 - 1 / (9 * shape))
    return root * root * root * shape


def _variates(shape: float | None, size: int, seed: int, *branch: int) -> Floats:
    """Gammas, or with no shape normals. A study's many figures ask for the same few again."""
    return (_kept if size <= _LONGEST_KEPT else _kept.__wrapped__)(shape, size, seed, *branch)


@lru_cache(maxsize=400)
def _kept(shape: float | None, size: int, seed: int, *branch: int) -> Floats:
    random = stream(seed, *branch)
    return random.standard_normal(size) if shape is None else random.standard_gamma(shape, size)


def _least_ordinary(kinds: Floats, copies: Floats, most: int) -> NDArray[np.bool_]:
    """The kinds with the most leverage: those that could skew a sum, such as a lone miss."""
    chosen = np.full(len(kinds), len(kinds) <= most)
    if len(kinds) > most:
        squares = product(kinds.T * copies, kinds)
        inverse = np.linalg.pinv(squares, 1e-10, hermitian=True).astype(np.float64)
        leverage = (product(kinds, inverse) * kinds).sum(axis=1)
        chosen[np.argsort(-leverage.round(7), kind="stable")[:most]] = True
    return chosen


def _noise(kinds: Floats, copies: Floats, size: int, seed: int) -> Floats:
    """Normal draws, a row for each column, whose covariance is these rows' sum of squares."""
    spreads, axes = np.linalg.eigh(product(kinds.T * copies, kinds))
    spreads[spreads < 1e-10 * spreads[-1]] = 0
    root = product(axes * np.sqrt(spreads), axes.T)
    normals = [_variates(None, size, seed, _NOISE, column) for column in range(len(root))]
    return product(root, np.array(normals))


def draws(copies: Floats, resamples: int, seed: int) -> Iterator[Counts]:
    """Blocks of resamples. Each row says how many times each kind of unit was drawn."""
    random, kinds, units = stream(seed), len(copies), int(copies.sum())
    by_kind = _by_kind(copies)
    block = max(1, _CELLS_AT_ONCE // (kinds if by_kind else units))
    kind_of_unit = np.repeat(np.arange(kinds), copies.astype(np.int64))
    for done in range(0, resamples, block):
        size = min(block, resamples - done)
        if by_kind:
            yield random.multinomial(units, copies / units, size).astype(np.int64, copy=False)
        else:
            drawn = kind_of_unit[random.randint(units, size=(size, units), dtype=np.int32)]
            drawn += np.arange(size)[:, None] * kinds
            yield np.bincount(drawn.ravel(), minlength=size * kinds).reshape(size, kinds)


def _by_kind(copies: Floats) -> bool:
    return bool(len(copies) * _COST_OF_A_KIND < copies.sum())


@lru_cache(maxsize=2)
def _times_drawn(units: int, resamples: int, seed: int) -> Floats:
    """A row for each unit. Figures on the same number of questions share their resamples."""
    return np.vstack(list(draws(np.ones(units), resamples, seed))).T.astype(np.float64, order="C")


def resampled_sums(kinds: Floats, copies: Floats, resamples: int, seed: int) -> Floats:
    """The column sums of each resample of the units."""
    if len(kinds) > _RESAMPLED_SINGLY:
        single = _least_ordinary(kinds, copies, DRAWN_SINGLY)
        rest, times = kinds[~single], copies[~single]
        mean = times @ rest / times.sum()
        merged = np.vstack([kinds[single], mean]), np.append(copies[single], times.sum())
        noise = _noise(rest - mean, times, resamples, seed)
        return resampled_sums(*merged, resamples, seed) + noise.T
    units = int(copies.sum())
    if not _by_kind(copies) and units * resamples <= _MOST_CELLS_KEPT:
        each = np.repeat(kinds, copies.astype(np.int64), axis=0)
        return product(each.T, _times_drawn(units, resamples, seed)).T
    columns = np.ascontiguousarray(kinds.T)
    blocks = (block.astype(np.float64) for block in draws(copies, resamples, seed))
    return np.concatenate([np.einsum("rk,ck->rc", block, columns) for block in blocks])


def settled(value: float | np.floating) -> float:
    """Without the last digits, which depend on the order in which a machine adds."""
    return round(float(value), 12) + 0.0


def middle_95(values: Floats) -> tuple[float, float]:
    # NumPy sorts faster than it partitions.
    low, high = np.percentile(np.sort(values), [2.5, 97.5])
    return settled(low), settled(high)


def whole(total: float) -> float:
    """A total of counts stays an integer in the JSON."""
    return int(total) if float(total).is_integer() else settled(total)
