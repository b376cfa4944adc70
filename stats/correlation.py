"""How closely a metric follows the people, row by row and model by model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from blindmark.rubric.measures import Ends
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import held
from blindmark.stats.resampling import draws, product, settled
from blindmark.text import count

FEWEST_QUESTIONS, FEWEST_MODELS = 10, 3
_MOST_GROUPS, _RESAMPLES = 50, 2000
_NAMES = ("pearson", "spearman", "kendall")


@dataclass(frozen=True)
class Coefficient:
    value: float | None
    interval: Ends | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class Correlation:
    """Over `n` rows or models. Kendall's is tau-b."""

    n: int
    pearson: Coefficient
    spearman: Coefficient
    kendall: Coefficient


def by_row(x: Floats, y: Floats, questions: Counts) -> Correlation:
    """The interval is the jackknife's on Fisher's z, leaving out whole questions (Kott 2001)."""
    if why := _obstacle(x, y, "row", 3):
        return _undefined(len(x), why)
    distinct, places = np.unique(questions, return_inverse=True)
    groups, values = min(len(distinct), _MOST_GROUPS), _coefficients(x, y)
    if groups < FEWEST_QUESTIONS:
        return _with(len(x), values, [None] * 3)
    kept = (places % groups != group for group in range(groups))
    with np.errstate(divide="ignore", invalid="ignore"):
        others = np.arctanh(np.round([_coefficients(x[rows], y[rows]) for rows in kept], 12))
        reach = stdtrit(groups - 1, 0.975) * np.sqrt((groups - 1) * others.var(axis=0))
        lows, highs = (np.tanh(np.arctanh(values) + sign * reach) for sign in (-1, 1))
    ends = zip(map(settled, lows), map(settled, highs), strict=True)
    return _with(len(x), values, [None if np.isnan(each).any() else each for each in ends])


def by_model(x: Floats, y: Floats, questions: Counts, models: Counts, seed: int) -> Correlation:
    """Over the models' means. The interval resamples the questions, and speaks of these models."""
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in (questions, models))
    totals = np.zeros((3, rows.max(initial=0) + 1, columns.max(initial=-1) + 1))
    for total, each in zip(totals, (x, y, np.ones(len(x))), strict=True):
        np.add.at(total, (rows, columns), each)

    def means(times: Floats) -> Floats:
        sums = np.array([product(times, total) for total in totals])
        found: Floats = sums[:2] / np.where(sums[2] > 0, sums[2], np.nan)
        return found.round(12)

    [xs], [ys] = means(np.ones((1, totals.shape[1])))
    if why := _obstacle(xs, ys, "model", FEWEST_MODELS):
        return _undefined(len(xs), why)
    values = _coefficients(xs, ys)
    if totals.shape[1] < FEWEST_QUESTIONS:
        return _with(len(xs), values, [None] * 3)
    blocks = draws(np.ones(totals.shape[1]), _RESAMPLES, seed)
    # In parts, since the pairs of many models take much memory.
    parts = (part for block in blocks for part in np.array_split(block, len(xs)))
    drawn = np.hstack([_of_each(*means(part.astype(np.float64))) for part in parts if len(part)])
    # A resample may lack a model, or tie them all.
    known = (each[~np.isnan(each)] for each in drawn)
    both = zip(values.tolist(), known, strict=True)
    ends = [held(value, each) if len(each) else None for value, each in both]
    return _with(len(xs), values, ends)


def _coefficients(x: Floats, y: Floats) -> Floats:
    from scipy.stats import kendalltau, pearsonr, rankdata

    if not (np.ptp(x) and np.ptp(y)):
        return np.full(3, np.nan)
    found = pearsonr(x, y)[0], np.corrcoef(rankdata(x), rankdata(y))[0, 1], kendalltau(x, y)[0]
    return np.array([*map(settled, found)])


def _of_each(xs: Floats, ys: Floats) -> Floats:
    """The same of many short rows at once, as cosines of their differences (Daniels 1944)."""
    from scipy.stats import rankdata

    both, (first, second) = np.array([xs, ys]), np.triu_indices(xs.shape[1], 1)
    plain, ranked = (v[..., first] - v[..., second] for v in (both, rankdata(both, axis=2)))
    a, b = np.array([plain, ranked, np.sign(plain)]).swapaxes(0, 1)
    lengths = np.sqrt((a * a).sum(axis=2) * (b * b).sum(axis=2))
    cosines: Floats = (a * b).sum(axis=2) / np.where(lengths > 0, lengths, np.nan)
    return cosines


def _obstacle(x: Floats, y: Floats, noun: str, fewest: int) -> str | None:
    if len(x) < fewest:
        return f"it needs {fewest} {noun}s with both a score and a mark, and has {len(x)}"
    if not (np.ptp(x) and np.ptp(y)):
        who = "the people score" if np.ptp(x) else "the metric scores"
        return f"{who} all {count(len(x), noun)} alike"
    return None


def _undefined(n: int, why: str) -> Correlation:
    none = Coefficient(None, None, dict.fromkeys(("value", "interval"), why))
    return Correlation(n, **dict.fromkeys(_NAMES, none))


def _with(n: int, values: Floats, intervals: list[Ends | None]) -> Correlation:
    why = f"it needs {FEWEST_QUESTIONS} questions, and scores that vary and are not in perfect step"
    found = (
        Coefficient(float(value), interval, {} if interval else {"interval": why})
        for value, interval in zip(values, intervals, strict=True)
    )
    return Correlation(n, *found)
