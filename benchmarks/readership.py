"""How few marks a sound conclusion takes, with any number of readers in any pattern.

Two models answer each question. A mark is a latent quality (question, response, the reader's
strictness, and noise) cut into right or wrong, a scale of 1 to 5, or a preference with ties. Rows
are read by all, dealt two to a row, or given one vote. Each cell of the grid is simulated with
equal models, with a gap that a paired t test on the rows' means finds about 80% of the time, and
with equal models that each reader likes a little differently (SD 0.2). Then Bradley-Terry
strengths are drawn with few votes.
"""

import argparse
from itertools import product

import numpy as np
from scipy import stats

from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.estimates import Estimator
from blindmark.stats.figures import AVERAGE, Given, Measured, contrast, estimate
from blindmark.stats.readership import readership
from blindmark.stats.strengths import Games, estimates_of, why_no_strengths

ESTIMATOR = Estimator(resamples=1000)
MEASURES = {"marks": ACCURACY, "scale": Measure("m", "mean", "m", ends=(1, 5)), "pairs": ACCURACY}
# Readers, and how many of them read each row. Two on the same rows are led by their span.
PATTERNS = [(1, 1), (3, 3), (5, 5), (30, 30), (3, 2), (10, 2), (30, 2), (2, 1), (10, 1), (30, 1)]
GRID = list(product(MEASURES, PATTERNS, (30, 100, 400)))


def drawn(random, kind, strictness, each, questions, gap, tastes=0.0):
    """The two models' rows, one after the other."""
    readers = len(strictness)
    who = random.random((2, questions, readers)).argsort(axis=2)[:, :, :each]
    if kind == "pairs":
        who[1] = who[0]
    liking = random.normal(0, tastes, (2, readers)) + strictness
    quality = random.normal(0, 0.7, (2, questions, 1)) + random.normal(0, 0.7, (questions, 1))
    quality[0] += gap
    seen = quality + random.normal(0, 0.6, who.shape) + liking[[[[0]], [[1]]], who]
    values = (seen > 0) * 1.0 if kind == "marks" else (3 + seen).round().clip(1, 5)
    if kind == "pairs":
        lead = seen[0] - seen[1]
        won = np.where(abs(lead) < 0.3, 0.5, lead > 0)
        values = np.array([won, 1 - won])
    given = Given(np.arange(2 * questions).repeat(each), who.ravel(), values.ravel())
    means, asked = values.mean(axis=2).ravel(), np.tile(np.arange(questions), 2)
    return Measured(MEASURES[kind], ESTIMATOR, asked, {AVERAGE: means}, given=given)


def cell(kind, pattern, questions, trials, seed):
    """Each thing that is counted, as its mean over the trials."""
    random, (readers, each) = np.random.default_rng(seed), pattern
    strictness, rows = random.normal(0, 0.3, readers), np.arange(2 * questions).reshape(2, -1)

    def means(gap):
        return drawn(random, kind, strictness, each, 40_000, gap).readings[AVERAGE].reshape(2, -1)

    apart = np.subtract(*means(0.3))
    gap = 0.3 * 2.85 * apart.std() / np.sqrt(questions) / apart.mean()
    first, second = means(gap).mean(axis=1)
    found = []
    for _ in range(trials):
        equal, unequal, liked = (
            drawn(random, kind, strictness, each, questions, *how) for how in ([0], [gap], [0, 0.2])
        )
        own, values = contrast(unequal, *rows)[AVERAGE], unequal.readings[AVERAGE][rows]
        low, high = estimate(unequal, rows[:1])[0].interval
        usual = 2 * stats.t.ppf(0.975, questions - 1) * stats.sem(values[0])
        others = readership(liked, *rows).interval
        found.append({
            "power": own.p < 0.05 and not readership(unequal, *rows).confounded,
            "t power": stats.ttest_rel(*values).pvalue < 0.05,
            "false": contrast(equal, *rows)[AVERAGE].p < 0.05,
            "false for others": not others[0] <= 0 <= others[1] if others else np.nan,
            "figure covered": low <= first <= high,
            "gap covered": own.interval[0] <= first - second <= own.interval[1],
            "width": (high - low) / usual if usual else np.nan,
        })  # fmt: skip
    return {name: np.mean([each[name] for each in found]) for name in found[0]}


def strengths_covered(models, questions, pairs, trials, seed):
    """With so many `pairs` to a question, each with one vote, where strengths exist."""
    random, covered = np.random.default_rng(seed), []
    while len(covered) < trials:
        truth = random.normal(0, 0.6, models)
        truth -= truth.mean()
        first, second = random.random((questions * pairs, models)).argsort(axis=1)[:, :2].T
        won = random.random(len(first)) < 1 / (1 + np.exp(truth[second] - truth[first]))
        games = Games(models, first, second, won * 1.0, np.arange(questions).repeat(pairs))
        if not why_no_strengths(games.wins, list(map(str, range(models)))):
            ends = np.array([interval for _, interval in estimates_of(games, ESTIMATOR)])
            covered.append(((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean())
    return np.mean(covered)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    for shape in ((4, 30, 1), (8, 40, 1), (8, 100, 1), (12, 30, 3), (20, 200, 1), (20, 30, 8)):
        share = strengths_covered(*shape, trials // 2, 1)
        print("strengths of {} models, {} questions, {} to each:".format(*shape), f"{share:.1%}")
    cells = {key: cell(*key, trials, seed) for seed, key in enumerate(GRID)}

    def tell(name, figures, worst):
        figures = {key: each for key, each in figures.items() if not np.isnan(each)}
        key = worst(figures, key=figures.get)
        print(f"{name}: {np.mean([*figures.values()]):.3f}; worst {figures[key]:.3f}, at {key}")

    tell("power, to the t test's", {k: c["power"] / c["t power"] for k, c in cells.items()}, min)
    for name in ("false", "false for others", "figure covered", "gap covered"):
        tell(
            name, {key: each[name] for key, each in cells.items()}, max if "false" in name else min
        )
    pools = (k for k in cells if k[0] == "scale" and k[1][0] > k[1][1] and k[2] >= 100)
    tell("a pool's width on a scale, to t's", {key: cells[key]["width"] for key in pools}, max)
    error = np.sqrt(0.05 * 0.95 / trials)
    print(
        f"A share near 5% or 95% has a standard error of {error:.3f} in one of {len(GRID)} cells."
    )


if __name__ == "__main__":
    main()
