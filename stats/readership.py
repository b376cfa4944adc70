"""Whom a result speaks for: whether a gap would hold for other readers, and who reads at random."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from blindmark.rubric.measures import Ends
from blindmark.stats.agreement import Marks
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.figures import Measured
from blindmark.stats.resampling import settled

_FEWEST_READERS, _FEWEST_FOR_EACH, _FEWEST_SHARED = 3, 5, 20
_UNEVEN = 0.2


@dataclass(frozen=True)
class Readership:
    """How many `readers` a gap rests on, and its `interval` had other people read.

    It is `confounded` if different people read its two sides, so that it may be their strictness.
    """

    readers: int
    interval: Ends | None = None
    confounded: bool = False


def readership(measured: Measured, first: Counts, second: Counts) -> Readership:
    """After Obuchowski and Rockette (1995), with the degrees of freedom of Hillis (2007)."""
    given, size = measured.given, int(measured.questions.max(initial=0)) + 1
    marks = np.bincount(given.row, minlength=len(measured.questions))
    sides = [rows[marks[rows] > 0] for rows in (first, second)]
    tries = [np.bincount(measured.questions[rows], minlength=size) for rows in sides]
    shared = (tries[0] > 0) & (tries[1] > 0)
    questions, shares = int(shared.sum()), np.zeros(len(marks))
    for sign, rows, times in zip((1, -1), sides, tries, strict=True):
        rows = rows[shared[measured.questions[rows]]]
        shares[rows] = sign / (questions * times[measured.questions[rows]] * marks[rows])
    row, reader, value = (column[shares[given.row] != 0] for column in given)
    weight, question = shares[row], measured.questions[row]
    ahead = weight > 0
    means = weight[ahead] @ value[ahead], -weight[~ahead] @ value[~ahead]
    terms, readers = weight * (value - np.where(ahead, *means)), len(np.unique(reader))
    interval = None
    if readers >= _FEWEST_READERS and questions > 1:
        by_question = _squares(terms, question)
        by_reader = _squares(terms, reader) * readers / (readers - 1)
        by_both = _squares(terms, reader * size + question)
        variance = max(by_reader + max(0, by_question - by_both), by_question)
        freedom = (readers - 1) * (variance / by_reader) ** 2 if by_reader > 1e-18 else questions
        half = stdtrit(min(questions - 1, freedom), 0.975) * np.sqrt(variance)
        interval = settled(means[0] - means[1] - half), settled(means[0] - means[1] + half)
    by_chance = 2 * np.sqrt(weight @ weight)
    uneven = np.sqrt(_squares(weight, reader)) > max(_UNEVEN, by_chance) + 1e-12
    many = all(len(np.unique(reader[side])) >= _FEWEST_FOR_EACH for side in (ahead, ~ahead))
    clear = many and interval is not None and not interval[0] <= 0 <= interval[1]
    return Readership(readers, interval, bool(uneven and not clear))


def _squares(terms: Floats, groups: Counts) -> float:
    """The sum of the squares of each group's total."""
    return float((np.bincount(np.unique(groups, return_inverse=True)[1], terms) ** 2).sum())


@dataclass(frozen=True)
class Peer:
    """One reader's kappa with the others, on the `rows` that they shared.

    They are `at_chance` if its 95% interval holds 0, and that among the rest does not.
    """

    rows: int
    agreement: float | None
    at_chance: bool


def peers(lines: Marks, questions: Counts, costs: Floats, readers: int) -> list[Peer]:
    """For each reader. `questions` has each row's, and `costs` each two marks' disagreement."""
    counts = np.zeros((len(questions), len(costs)))
    np.add.at(counts, (lines.row, lines.mark), 1)
    found = []
    for reader in range(readers):
        row, mark = (column[lines.reader == reader] for column in (lines.row, lines.mark))
        rows = int((counts[row].sum(axis=1) > 1).sum())
        kappa, error = _kappa_with_others(counts[row], mark, questions[row], costs)
        at_chance = rows >= _FEWEST_SHARED and kappa is not None and kappa <= error + 1e-12
        if at_chance:
            rest = counts.copy()
            rest[row, mark] -= 1
            row, mark = (column[lines.reader != reader] for column in (lines.row, lines.mark))
            theirs, error = _kappa_with_others(rest[row], mark, questions[row], costs)
            at_chance = theirs is not None and theirs > error + 1e-12
        found.append(Peer(rows, kappa, at_chance))
    return found


def _kappa_with_others(
    counts: Floats, marks: Counts, questions: Counts, costs: Floats
) -> tuple[float | None, float]:
    """Of some marks against the others that their rows' `counts` hold, and half its 95% interval.

    The interval is by the delta method, with questions as the sample.
    """
    others = counts - np.eye(len(costs))[marks]
    met, apart = others.sum(axis=1), (others * costs[marks]).sum(axis=1)
    ours, theirs = np.bincount(marks, met, len(costs)), others.sum(axis=0)
    if not (chance := ours @ costs @ theirs):
        return None, 0.0
    ratio = met.sum() * apart.sum() / chance
    by_chance = met * (costs @ theirs)[marks] + others @ (costs @ ours)
    pull = (met * apart.sum() + apart * met.sum() - ratio * by_chance) / chance
    return settled(1 - ratio), 1.96 * float(np.sqrt(_squares(pull, questions)))
