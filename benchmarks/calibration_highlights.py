"""The calibration benchmark's checks of highlights: a total that has no top, and F1."""

import numpy as np

from benchmarks.calibration import chances, check, flat, holds
from blindmark.stats.overlap import f1_of

# Each kind's weight, and how often it is given: with a rare and heavy kind as in MQM, and without.
KINDS = {"rare": ((1, 5, 25), (0.7, 0.295, 0.005)), "plain": ((1, 5), (0.7, 0.3))}
GRID = {"questions": (10, 20, 100), "faults": (0.3, 3, 12)}


def totals(random, questions, rows, faults, kinds):
    """Some questions draw far more faults than others. Gives the true mean too."""
    weights, shares = map(np.array, KINDS[kinds])
    own = random.exponential(faults, (questions, 1, 1))
    given = random.poisson(own * shares, (questions, rows, len(shares)))
    return given @ weights * 1.0, faults * shares @ weights


@check("Highlights: mean weight", 400, is_interval=True, **GRID, rows=(1, 10), kinds=(*KINDS,))
def weight(random, estimator, questions, faults, rows, kinds):
    table, truth = totals(random, questions, rows, faults, kinds)
    return holds(estimator.mean(*flat(table), (0, max(KINDS[kinds][0]))).interval, truth)


@check("Highlights: a gap in weight", 200, is_interval=True, **GRID, kinds=(*KINDS,))
def weight_gap(random, estimator, questions, faults, kinds):
    (first, high), (second, low) = (
        totals(random, questions, 1, each, kinds) for each in (faults, faults / 2)
    )
    found = estimator.gap(*flat(first - second), reach=max(KINDS[kinds][0]))
    return holds(found.interval, high - low)


@check("Highlights: F1", 400, is_interval=True, **GRID, f1=(0.3, 0.9))
def overlap(random, estimator, questions, faults, f1):
    """Both readers find a fault with a chance that varies by question. Lengths are skewed."""
    shared, units = chances(random, questions, f1 / (2 - f1), 0.3), []
    for chance, n in zip(shared, random.poisson(faults, questions), strict=True):
        lengths, both = random.geometric(1 / 12, n), random.random_sample(n) < chance
        units += [[2 * lengths @ both, lengths @ (1 + both)]] if n else []
    return holds(f1_of(np.array(units, float), estimator)[1], f1)
