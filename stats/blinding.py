"""How well a reader could tell which model wrote a response."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blindmark.rubric.measures import Ends
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.coefficients import cohen_kappa, confusion
from blindmark.stats.estimates import ONE_QUESTION, Estimator
from blindmark.stats.resampling import settled


@dataclass(frozen=True)
class Blinding:
    """Of `n` guesses, `unsure` named no model and `right` named the true one.

    `models` has each one's index after Bang, Ni and Davis (2004): 0 is blind and 1 is always
    recognised. `index` is their mean, which a favourite guess cannot raise. `james` is the index of
    James and others (1996), for which 0.5 is chance and 1 is never guessing.
    """

    n: int
    unsure: int
    right: int
    index: float | None
    interval: Ends | None
    models: dict[str, float | None]
    james: float | None
    reasons: dict[str, str]


def blinding_of(
    models: Sequence[str], truth: Counts, guesses: Counts, questions: Counts, estimator: Estimator
) -> Blinding:
    """`truth` and `guesses` number two or more `models` from 0. A guess of -1 is "don't know"."""
    k, sure = len(models), guesses >= 0
    wrong = -1 / (k - 1)
    scores = np.where(guesses == truth, 1, wrong * sure)
    cells, size = questions * k + truth, (int(questions.max()) + 1) * k
    totals, sizes = (np.bincount(cells, each, size).reshape(-1, k) for each in (scores, None))
    each = [settled(t / n) if n else None for t, n in zip(totals.sum(0), sizes.sum(0), strict=True)]
    units = np.hstack([totals, sizes], dtype=np.float64)[sizes.any(axis=1)]

    def mean_index(sums: Floats) -> Floats:
        means: Floats = (sums[:, :k] / sums[:, k:]).mean(axis=1)
        return means

    index = interval = None
    reasons = {}
    if None in each:
        unmet = f"none of the guesses was on a response by {models[each.index(None)]}"
        reasons = dict.fromkeys(("index", "interval"), unmet)
    else:
        index = settled(mean_index(units.sum(axis=0, keepdims=True))[0])
        if len(units) < 2:
            reasons["interval"] = ONE_QUESTION
        else:
            usual = units[:, k:].mean(axis=0)
            made_up = np.array([[*(end * usual), *usual] for end in (wrong, 1)])
            interval = estimator.interval(index, mean_index, units, made_up, np.full(2, 1 / 2))
    james = _james(truth[sure], guesses[sure], k, 1 - float(sure.mean()))
    if james is None:
        reasons["james"] = "every guess, and every response guessed at, was of one model"
    counts = len(truth), int((~sure).sum()), int((guesses == truth).sum())
    return Blinding(*counts, index, interval, dict(zip(models, each, strict=True)), james, reasons)


def _james(truth: Counts, guesses: Counts, models: int, unsure: float) -> float | None:
    if not len(truth):
        return 1.0
    kappa = cohen_kappa(confusion(truth, guesses, models))
    return None if kappa is None else settled((1 + unsure - (1 - unsure) * kappa) / 2)
