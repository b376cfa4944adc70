"""The calibration benchmark's checks of graded preferences, and of scales from 0 to 100."""

import numpy as np

from benchmarks.calibration import (
    QUESTIONS,
    RATES,
    SHAPES,
    chances,
    check,
    flat,
    holds,
    kappa_interval,
    second_reader,
)
from blindmark.rubric.preference import Grades, Prefer
from blindmark.stats.strengths import Games, standings_of

PREFER = Prefer.written("better", Grades(2, tie=True), "", {})
WON = np.array([PREFER.value(PREFER.measure, each) for each in PREFER.outcomes])
# The chance of each grade from "much a" to "much b", where a is no better, better and far better.
LEADS = ((0.1, 0.25, 0.3, 0.25, 0.1), (0.3, 0.3, 0.2, 0.15, 0.05), (0.6, 0.3, 0.05, 0.04, 0.01))


def graded(random, questions, lead, shape):
    """A row of grades for each question. As they are correlated, they repeat the question's own."""
    own, afresh = random.choice(5, (2, questions, shape[0]), p=lead)
    return np.where(random.random_sample(own.shape) < shape[1] ** 0.5, own[:, :1], afresh)


@check("A graded win rate", 300, is_interval=True, questions=QUESTIONS, lead=LEADS, shape=SHAPES)
def graded_win_rate(random, estimator, questions, lead, shape):
    won = WON[graded(random, questions, lead, shape)]
    return holds(estimator.mean(*flat(won)).interval, WON @ lead)


@check("A strength from grades", 150, is_interval=True, questions=QUESTIONS[:3], lead=LEADS)
def graded_strength(random, estimator, questions, lead):
    won, question = flat(WON[graded(random, questions, lead, (3, 0.3))])
    games = Games(2, np.zeros_like(question), np.ones_like(question), won, question)
    rate = WON @ lead
    return holds(
        standings_of(games, "AB", estimator)[0]["A"].interval, np.log(rate / (1 - rate)) / 2
    )


@check(
    "Kappa over grades", 200, is_interval=True, questions=QUESTIONS, lead=LEADS, kappa=(0.4, 0.8)
)
def graded_kappa(random, estimator, questions, lead, kappa):
    first, afresh = (
        graded(random, questions, lead, (3, 0.3)),
        graded(random, questions, lead, (3, 0)),
    )
    second = second_reader(random, first, afresh, kappa, 0.3)
    return holds(kappa_interval(first, second, 5, estimator, "linear"), kappa)


@check("A mean from 0 to 100", 300, is_interval=True, questions=QUESTIONS, rate=RATES, shape=SHAPES)
def slider_mean(random, estimator, questions, rate, shape):
    own = chances(random, questions, rate, shape[1]).clip(1e-9, 1 - 1e-9)
    given = random.binomial(100, random.beta(5 * own, 5 * (1 - own), (questions, shape[0])))
    return holds(estimator.mean(*flat(1.0 * given), (0, 100)).interval, 100 * rate)


def slid(random, size, noise):
    """Two readers' numbers, which are near each other and seldom the same."""
    truth = 100 * random.beta(4, 2, size)
    return (truth + random.normal(0, noise, (2, *size))).clip(0, 100).round()


def true_kappa(noise):
    first, second = slid(np.random.RandomState(0), (200_000,), noise)
    return 1 - abs(first - second).mean() / abs(first - np.roll(second, 1)).mean()


KAPPAS = {noise: true_kappa(noise) for noise in (3, 8, 20)}


@check("Kappa from 0 to 100", 250, is_interval=True, questions=QUESTIONS, noise=tuple(KAPPAS))
def slider_kappa(random, estimator, questions, noise):
    first, second = slid(random, (questions, 2), noise)
    return holds(kappa_interval(first, second, 101, estimator, "linear"), KAPPAS[noise])
