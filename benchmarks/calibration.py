"""Do the intervals and tests keep their level? `python benchmarks/calibration.py [NAME...]`.

Method. Each check makes up studies whose truth is known, at every setting of its grid, and gives
them to blindmark's own functions. An interval must hold the truth in 90% of them, and a test must
raise a false alarm in at most 7%, each less three standard errors of the simulation. A study that
gets no interval is not counted. Intervals take 2,000 resamples here, and not 20,000. Everything is
seeded. With no NAME, every check is run, and the output is a Markdown table.

To add a check, write a function of a generator, an estimator and its settings that says whether the
interval held or the alarm went off, and put `@check` above it, here or in a `calibration_*.py`.
"""

import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import RandomState

from blindmark.analyses.runs import moves
from blindmark.rubric.measures import ACCURACY
from blindmark.stats.agreement import Kappas
from blindmark.stats.bank.rules import blind_rules
from blindmark.stats.blinding import blinding_of
from blindmark.stats.estimates import Estimator, evidence_p
from blindmark.stats.judges.assisted import assisted, assisted_gap
from blindmark.stats.judges.leans import trial
from blindmark.stats.options import favours_a_slot
from blindmark.stats.significance import ALPHA, even_split, flip_p, hedge_p, holm, sign_test
from blindmark.stats.strengths import Games, position_of, standings_of
from blindmark.study.analysis import Analysis

LEAST_COVERAGE, MOST_ALARMS, RESAMPLES = 0.9, 0.07, 2000
QUESTIONS, RATES = (10, 20, 44, 200), (0.5, 0.9, 0.98)
# Rows to a question, and the correlation between them.
SHAPES = ((1, 0), (10, 0), (10, 0.3), (10, 0.7))


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    is_interval: bool
    studies: int
    grid: dict[str, tuple[Any, ...]]
    trial: Callable[..., bool | None]

    @property
    def settings(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, each, strict=True)) for each in product(*self.grid.values())]

    def share(self, setting: dict[str, Any], studies: int) -> tuple[float, bool]:
        """How often the interval held or the alarm went off, and whether that will do."""
        seed = zlib.crc32(f"{self.name} {setting}".encode())
        random, estimator = RandomState(seed), Estimator(RESAMPLES, seed)
        trials = (self.trial(random, estimator, **setting) for _ in range(studies))
        counted = [each for each in trials if each is not None]
        share, limit = float(np.mean(counted)), LEAST_COVERAGE if self.is_interval else MOST_ALARMS
        error = 3 * (limit * (1 - limit) / len(counted)) ** 0.5
        return share, share >= limit - error if self.is_interval else share <= limit + error


CHECKS: dict[str, Check] = {}


def check(label: str, studies: int, *, is_interval: bool, **grid: tuple[Any, ...]) -> Callable:
    def add(trial: Callable[..., bool | None]) -> Callable[..., bool | None]:
        CHECKS[trial.__name__] = Check(trial.__name__, label, is_interval, studies, grid, trial)
        return trial

    return add


def chances(random: RandomState, questions: int, rate: float, correlation: float) -> np.ndarray:
    """Each question's own rate, in a column."""
    if not correlation:
        return np.full((questions, 1), rate)
    size = 1 / correlation - 1
    return random.beta(rate * size, (1 - rate) * size, (questions, 1))


def answers(random: RandomState, questions: int, rate: float, shape: tuple) -> np.ndarray:
    """A row of 1s and 0s for each question."""
    own = chances(random, questions, rate, shape[1])
    return (random.random_sample((questions, shape[0])) < own) * 1.0


def flat(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the question of each."""
    return table.ravel(), np.repeat(np.arange(len(table)), table.shape[1])


def holds(interval: tuple[float, float] | None, truth: float) -> bool | None:
    return interval and interval[0] <= truth <= interval[1]


@check("A rate", 600, is_interval=True, questions=QUESTIONS, rate=RATES, shape=SHAPES)
def rate(random, estimator, questions, rate, shape):
    return holds(estimator.mean(*flat(answers(random, questions, rate, shape))).interval, rate)


@check("A gap", 400, is_interval=True, questions=QUESTIONS, rate=RATES, shape=SHAPES, gap=(0, 0.1))
def gap(random, estimator, questions, rate, shape, gap):
    first, second = (answers(random, questions, each, shape) for each in (rate, rate - gap))
    return holds(estimator.gap(*flat(first - second)).interval, gap)


def second_reader(random, first, by_chance, kappa, correlation):
    """They copy the first reader with chance `kappa`, which varies by question, or mark afresh."""
    copied = random.random_sample(first.shape) < chances(random, len(first), kappa, correlation)
    return np.where(copied, first, by_chance)


def kappa_interval(first, second, marks, estimator, weights=None):
    analysis = Analysis(resamples=estimator.resamples, weights=weights)
    kappas = Kappas(marks, range(marks), analysis, estimator.seed, with_percentiles=False)
    codes = (each.ravel().astype(np.int64) for each in (first, second))
    return kappas.pair(("a", "b"), *codes, flat(first)[1]).interval


@check(
    "Kappa",
    250,
    is_interval=True,
    questions=QUESTIONS,
    rate=RATES,
    shape=SHAPES,
    kappa=(0.4, 0.8, 0.95),
)
def kappa(random, estimator, questions, rate, shape, kappa):
    first, afresh = (
        answers(random, questions, rate, shape),
        answers(random, questions, rate, (shape[0], 0)),
    )
    second = second_reader(random, first, afresh, kappa, shape[1])
    return holds(kappa_interval(first, second, 2, estimator), kappa)


@check("A mean from 1 to 5", 300, is_interval=True, questions=QUESTIONS, rate=RATES, shape=SHAPES)
def scale(random, estimator, questions, rate, shape):
    given = 1.0 + random.binomial(
        4, chances(random, questions, rate, shape[1]), (questions, shape[0])
    )
    return holds(estimator.mean(*flat(given), (1, 5)).interval, 1 + 4 * rate)


@check(
    "Weighted kappa",
    300,
    is_interval=True,
    questions=QUESTIONS,
    shape=SHAPES[::2],
    kappa=(0.4, 0.8, 0.95),
)
def weighted_kappa(random, estimator, questions, shape, kappa):
    first, afresh = random.binomial(4, 0.7, (2, questions, shape[0]))
    second = second_reader(random, first, afresh, kappa, shape[1])
    return holds(kappa_interval(first, second, 5, estimator, "linear"), kappa)


def judged(random, questions, rate, shape, share, errs):
    """A person's marks on a random share of the rows, and a lenient judge's on all of them."""
    truth, question = flat(answers(random, questions, rate, shape))
    judge = np.where(random.random_sample(len(truth)) < errs * (1.5 - truth), 1 - truth, truth)
    read = random.permutation(len(truth)) < max(30, share * len(truth))
    return np.where(read, truth, np.nan), judge, question


JUDGED = {"rate": RATES, "shape": ((5, 0), (5, 0.7)), "share": (0.1, 0.3), "errs": (0.05, 0.2)}


@check("An assisted rate", 400, is_interval=True, questions=(20, 100, 300), **JUDGED)
def assisted_rate(random, estimator, questions, rate, **design):
    rows = judged(random, questions, rate, **design)
    return holds(assisted(*rows, ACCURACY, estimator, "judge").interval, rate)


@check("An assisted comparison", 400, is_interval=False, questions=(20, 100, 300), **JUDGED)
def assisted_comparison(random, estimator, questions, **design):
    """Where it cannot be assisted, a comparison is the usual one, which has its own check."""
    models = [judged(random, questions, **design) for _ in range(2)]
    person, judge, asked = map(np.concatenate, zip(*models, strict=True))
    gap = assisted_gap(person, judge, asked, ACCURACY, *np.split(np.arange(len(asked)), 2))
    return not isinstance(gap, str) and gap.p < ALPHA


@check("A judge passing", 600, is_interval=False, questions=(20, 100), tries=(1, 5), people=(2, 3))
def substitution(random, estimator, questions, tries, people):
    """The judge errs so often that each person's lead is the margin, or more."""
    truth, question = flat(answers(random, max(30, questions), 0.5, (tries, 0.3)))
    marks = 1 * (
        truth != (random.random_sample((people + 1, len(truth))) < [[0.225], *[[0.1]] * people])
    )
    return trial(marks[0], dict(zip("abc", marks[1:], strict=False)), question, 0.1).passed


@check("The blinding index", 300, is_interval=True, questions=QUESTIONS, tells=(0, 0.3, 0.9))
def blinding(random, estimator, questions, tells):
    truth = np.tile(np.arange(3), questions)
    guesses = np.where(random.rand(len(truth)) < tells, truth, random.randint(-1, 3, len(truth)))
    found = blinding_of("ABC", truth, guesses, np.arange(len(truth)) // 3, estimator)
    return holds(found.interval, tells)


def games(random, questions, strengths, repeats):
    """Every two models meet on each question. `repeats` is how often that verdict is given."""
    met = np.tile(list(combinations(range(len(strengths)), 2)), (questions, 1))
    won = random.logistic(size=len(met)) < strengths[met[:, 0]] - strengths[met[:, 1]]
    columns = (*met.T, won * 1.0, np.arange(len(met)) * questions // len(met))
    return Games(len(strengths), *(np.repeat(each, repeats) for each in columns))


@check(
    "A Bradley-Terry strength",
    200,
    is_interval=True,
    questions=QUESTIONS[:3],
    models=(2, 4),
    lead=(0, 1),
)
def strength(random, estimator, questions, models, lead):
    truth = np.linspace(lead, -lead, models)
    found, _ = standings_of(games(random, questions, truth, 3), "ABCD", estimator)
    return holds(found["A"].interval, lead)


def is_headlined(gaps: np.ndarray, estimator: Estimator) -> bool:
    """In either direction, since either condition might have been named first."""
    gaps = gaps * np.sign(gaps.sum())
    return evidence_p(gaps.mean(), sign_test(gaps), estimator.gap(gaps)) < ALPHA


@check("The headline", 400, is_interval=False, questions=QUESTIONS, rate=RATES, shape=SHAPES)
def headline(random, estimator, questions, rate, shape):
    first, second = (answers(random, questions, rate, shape) for _ in range(2))
    return is_headlined((first - second).mean(axis=1), estimator)


@check(
    "The headline, on skewed gaps", 1000, is_interval=False, questions=QUESTIONS, rare=(0.1, 0.3)
)
def skewed_headline(random, estimator, questions, rare):
    """A few large gaps one way cancel many small ones the other. Only "higher" is a claim."""
    gaps = (random.random_sample(questions) < rare) - rare
    return gaps.sum() > 0 and is_headlined(gaps, estimator)


@check(
    "Any call among five models",
    300,
    is_interval=False,
    questions=QUESTIONS,
    rate=RATES[:2],
    tries=(1, 3),
)
def versus(random, estimator, questions, rate, tries):
    means = random.binomial(tries, chances(random, questions, rate, 0.3), (questions, 5)).T / tries
    return min(holm([flip_p(a - b) for a, b in combinations(means, 2)])) < ALPHA


def picks(random, questions, places, correlation):
    """Ten models see one order, and lean to one option as much as they are correlated."""
    favourite = random.randint(places, size=(questions, 1))
    follows = random.random_sample((questions, 10)) < correlation**0.5
    place, question = flat(np.where(follows, favourite, random.randint(places, size=follows.shape)))
    return even_split(place, np.full(len(place), places), question, seed=1)


@check("The slot audit", 200, is_interval=False, questions=QUESTIONS, correlation=(0, 0.7))
def slots(random, estimator, questions, correlation):
    return favours_a_slot(picks(random, questions, 4, correlation))


@check("Distractors", 300, is_interval=False, questions=QUESTIONS, correlation=(0, 0.7))
def distractors(random, estimator, questions, correlation):
    return picks(random, questions, 2, correlation).p_by_question < ALPHA


@check(
    "A trend",
    300,
    is_interval=False,
    questions=QUESTIONS,
    rate=RATES[:2],
    tries=(1, 5),
    correlation=(0, 0.7),
)
def trends(random, estimator, questions, rate, tries, correlation):
    """Tries within a run tend to repeat each other, and each of four runs starts afresh."""
    runs = [answers(random, questions, rate, (tries, correlation)) for _ in range(4)]
    scores = {str(n): moves.RunScore(int(run.sum()), run.size) for n, run in enumerate(runs)}
    means = np.column_stack([run.mean(axis=1) for run in runs])
    return moves.trend_reading(scores, means).call != moves.NO_CHANGE


@check("Hedges", 400, is_interval=False, questions=QUESTIONS, rate=RATES[:2], shape=SHAPES)
def hedges(random, estimator, questions, rate, shape):
    """Hard questions draw more hedges, but within a question a hedge tells nothing."""
    own = chances(random, questions, rate, shape[1])
    right, hedged = random.random_sample((2, questions, shape[0])) < [own, 0.5 - 0.4 * own]
    p = hedge_p(right.ravel() * 1.0, *flat(hedged))
    return p is not None and p < ALPHA


@check("The bank audit", 300, is_interval=False, questions=QUESTIONS, options=(2, 4))
def bank(random, estimator, questions, options):
    lengths = random.randint(5, 28, (questions, options))
    fair = {str(n): ["-" * length for length in each] for n, each in enumerate(lengths)}
    return not all(rule.passed for rule in blind_rules(fair, tolerance=1).values())


@check("Position bias", 400, is_interval=False, questions=QUESTIONS, shape=SHAPES)
def position(random, estimator, questions, shape):
    return position_of(*flat(answers(random, questions, 0.5, shape)), estimator).p < ALPHA


def rows(names: list[str]) -> Iterator[tuple[str, bool]]:
    for each in (CHECKS[name] for name in names):
        shares, sound = zip(*(each.share(s, each.studies) for s in each.settings), strict=True)
        worst = (min if each.is_interval else max)(shares)
        what = "coverage" if each.is_interval else "false alarms"
        sizes = f"{len(shares)} | {each.studies:,}"
        yield (
            f"| {each.label} | {what} | {np.median(shares):.1%} | {worst:.1%} | {sizes} |",
            all(sound),
        )


def main(names: list[str]) -> int:
    print("| Figure | Measured | Median | Worst | Settings | Studies at each |")
    print("|---|---|---|---|---|---|")
    failed = False
    for row, sound in rows(names or list(CHECKS)):
        print(row + " FAILED" * (not sound), flush=True)
        failed |= not sound
    return int(failed)


if __name__ == "__main__":
    # By its name in the package, which is how the other modules of checks know it.
    sys.path.insert(0, str(Path(__file__).parents[1]))
    sys.exit(import_module("benchmarks.calibration").main(sys.argv[1:]))

for path in sorted(Path(__file__).parent.glob("calibration_*.py")):
    import_module(f"benchmarks.{path.stem}")
