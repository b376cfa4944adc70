"""The calibration benchmark's checks of checklists: their scores, gaps and kappa."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import RandomState

from benchmarks.calibration import QUESTIONS, chances, check, holds, kappa_interval, second_reader
from blindmark.rubric.checklist import NO, YES, Checklist
from blindmark.rubric.checks import Check
from blindmark.rubric.measures import Measure

SCORE, TAG = Measure("score", "mean", "list"), Measure("tag", "mean", "list", ("tag",))
# The chance that a response does what it should. At the lowest, one score in five is below 0.
SKILLS = (0.35, 0.6, 0.95)
# Responses to a question, and the correlation between all their checks.
SHAPES = ((1, 0), (1, 0.3), (3, 0.3))


@cache
def bank():
    """Like HealthBench's: 2 to 30 checks, of which three in ten are faults, and a third tagged."""
    random, lists = RandomState(1), []
    for size in random.randint(2, 31, 500):
        points = random.randint(1, 11, size) * np.where(random.random_sample(size) < 0.3, -1, 1)
        points[0] = abs(points[0])
        tags = (("tag",) if draw < 1 / 3 else () for draw in random.random_sample(size))
        checks = tuple(Check("", int(p), t) for p, t in zip(points, tags, strict=True))
        lists.append((Checklist("list", checks=checks), points))
    return lists


@cache
def truth(skill, tagged):
    """A merit is met with chance `skill`, and a fault with half of what is left."""
    own = ([c.points for c in each.checks if c.tags or not tagged] for each, _ in bank())
    sums = [(sum(p for p in ps if p > 0), sum(p for p in ps if p < 0)) for ps in own]
    return np.mean([skill + (1 - skill) / 2 * bad / good for good, bad in sums if good])


def scores(random, drawn, skill, shape, measure):
    """Each response's, and its question."""
    values = []
    for at, own in zip(drawn, chances(random, len(drawn), skill, shape[1])[:, 0], strict=True):
        checklist, points = bank()[at]
        met = random.random_sample((shape[0], len(points))) < np.where(
            points > 0, own, 0.5 - own / 2
        )
        values += [checklist.value(measure, tuple(row)) for row in np.where(met, YES, NO).tolist()]
    return np.array(values), np.repeat(np.arange(len(drawn)), shape[0])


_FEW = {"questions": QUESTIONS[:2]}
_GRID = {"questions": QUESTIONS[:3], "skill": SKILLS, "shape": SHAPES}


@check("A checklist's score, and a tag's", 200, is_interval=True, **_GRID, tagged=(False, True))
def checklist(random, estimator, questions, skill, shape, tagged):
    drawn = random.randint(len(bank()), size=questions)
    estimator = replace(estimator, bottomless=True)
    found = estimator.mean(*scores(random, drawn, skill, shape, TAG if tagged else SCORE))
    return holds(found.interval, truth(skill, tagged))


@check("A gap in checklist scores", 200, is_interval=True, **_GRID | _FEW)
def checklist_gap(random, estimator, questions, skill, shape):
    drawn = random.randint(len(bank()), size=questions)
    (first, asked), (second, _) = (
        scores(random, drawn, each, shape, SCORE) for each in (skill, skill - 0.1)
    )
    gap = truth(skill, False) - truth(skill - 0.1, False)
    return holds(estimator.gap(first - second, asked).interval, gap)


@check("Kappa over checks", 200, is_interval=True, questions=QUESTIONS[:3], kappa=(0.4, 0.9))
def checklist_kappa(random, estimator, questions, kappa):
    """A row has 2 to 30 checks, and readers dispute more of them on some rows than on others."""
    own = chances(random, questions, 0.6, 0.3)
    first = (random.random_sample((questions, 30)) < own) * 1
    second = second_reader(random, first, (random.random_sample(first.shape) < 0.6) * 1, kappa, 0.3)
    asked = np.arange(30) < random.randint(2, 31, (questions, 1))
    return holds(kappa_interval(np.where(asked, first, -1), second, 2, estimator), kappa)
