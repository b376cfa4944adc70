"""The calibration benchmark's checks of highlights: a total that has no top, and F1."""

import numpy as np

from benchmarks.calibration import QUESTIONS, chances, check, flat, holds
from blindmark.stats.overlap import f1_of

# MQM's weights, and how often each is given in its files.
WEIGHTS, SHARES = np.array([0.1, 1, 5, 25]), np.array([0.2, 0.5, 0.295, 0.005])
GRID = {"questions": QUESTIONS, "rows": (1, 10), "faults": (0.3, 3, 12)}


def totals(random, questions, rows, faults):
    """Some questions draw far more faults than others."""
    own = random.exponential(faults, (questions, 1, 1))
    return random.poisson(own * SHARES, (questions, rows, len(SHARES))) @ WEIGHTS


@check("Highlights: mean weight", 400, is_interval=True, **GRID)
def weight(random, estimator, questions, rows, faults):
    found = estimator.mean(*flat(totals(random, questions, rows, faults)), (0, WEIGHTS.max()))
    return holds(found.interval, faults * SHARES @ WEIGHTS)


@check("Highlights: a gap in weight", 300, is_interval=True, **GRID)
def weight_gap(random, estimator, questions, rows, faults):
    first, second = (totals(random, questions, rows, each) for each in (faults, faults / 2))
    found = estimator.gap(*flat(first - second), reach=WEIGHTS.max())
    return holds(found.interval, faults / 2 * SHARES @ WEIGHTS)


@check("Highlights: F1", 400, is_interval=True, **GRID, f1=(0.3, 0.9))
def overlap(random, estimator, questions, rows, faults, f1):
    """Both readers find a fault with a chance that varies by question. Lengths are skewed."""
    shared, units = chances(random, questions, f1 / (2 - f1), 0.3), []
    for chance, n in zip(shared, random.poisson(faults * rows, questions), strict=True):
        lengths, both = random.geometric(1 / 12, n), random.random_sample(n) < chance
        units += [[2 * lengths @ both, lengths @ (1 + both)]] if n else []
    return holds(f1_of(np.array(units, float), estimator)[1], f1)
