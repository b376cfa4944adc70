"""A judge beside people: how it leans, and whether it could stand in for one of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from blindmark.rubric.measures import RATE, Ends
from blindmark.stats.arrays import Counts, Floats, Mask, Names
from blindmark.stats.estimates import Estimator, Gap, question_sums
from blindmark.stats.resampling import settled


@dataclass(frozen=True)
class Recall:
    """Of `n` rows to which the person gave one kind of mark, the share on which the judge did."""

    n: int
    value: float
    interval: Ends | None


@dataclass(frozen=True)
class Contrast:
    """The lean on `n` rows less that on `others`."""

    n: int
    others: int
    value: float
    interval: Ends


@dataclass(frozen=True)
class Leans:
    """A judge against one person, on `n` rows. `reasons` says why a figure is None.

    `own_family` sets the judge's own family of models against the rest, and `length` longer
    responses against shorter ones. `side` is the lean towards whichever the judge was shown first.
    """

    n: int
    sensitivity: Recall | None
    specificity: Recall | None
    overall: Gap | None
    models: dict[str, Gap]
    own_family: Contrast | None
    length: Contrast | None
    side: Gap | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class RowTraits:
    """What is known of each row besides its marks. Side by side, a row is one side of a pair."""

    questions: Counts
    models: Names
    own_family: Mask
    longer: Mask
    shorter: Mask
    shown_first: Mask | None = None


def leans_of(
    judge: Floats, person: Floats, rows: RowTraits, ends: Ends, estimator: Estimator
) -> Leans | None:
    """None if the two have marked no row in common."""
    lean, reach, paired = judge - person, ends[1] - ends[0], rows.shown_first is not None
    if not (known := ~np.isnan(lean)).any():
        return None

    is_binary = ends == RATE and np.isin([judge[known], person[known]], RATE).all()

    def gap(among: Mask) -> Gap:
        return estimator.gap(lean[among], rows.questions[among], reach)

    def contrast(these: Mask, those: Mask) -> Contrast | None:
        return _contrast(lean, rows.questions, these & known, those & known, reach, estimator)

    def recall(mark: int) -> Recall | None:
        if paired or not is_binary or not (person[known] == mark).any():
            return None
        return _recall(judge[known], person[known], rows.questions[known], mark, estimator)

    first = known & rows.shown_first if rows.shown_first is not None else None
    by_model = (
        (name, known & (rows.models.codes == at)) for at, name in enumerate(rows.models.names)
    )
    figures = {
        "sensitivity": recall(1),
        "specificity": recall(0),
        "overall": None if paired else gap(known),
        "own_family": contrast(rows.own_family, ~rows.own_family),
        "length": contrast(rows.longer, rows.shorter),
        "side": gap(first) if first is not None and first.any() else None,
    }
    binary = "the person gave no such mark" if is_binary else "the marks are on a scale"
    why = {
        **dict.fromkeys(("sensitivity", "specificity"), "the rows are pairs" if paired else binary),
        "overall": "one side's win is the other's loss",
        "own_family": "it needs two questions answered by the judge's family, and two by another",
        "length": "it needs two questions with longer responses, and two with shorter",
        "side": "the sides were not shuffled by blindmark" if paired else "the rows have no sides",
    }
    return Leans(
        n=int(known.sum()) // (1 + paired),
        models={name: gap(among) for name, among in by_model if among.any()},
        reasons={name: why[name] for name, figure in figures.items() if figure is None},
        **figures,  # type: ignore[arg-type]
    )


def _recall(
    judge: Floats, person: Floats, questions: Counts, mark: int, estimator: Estimator
) -> Recall:
    from sklearn.metrics import recall_score

    found = estimator.mean(np.where(person == mark, judge == mark, np.nan), questions)
    return Recall(found.n, settled(recall_score(person, judge, pos_label=mark)), found.interval)


def _contrast(
    lean: Floats, questions: Counts, these: Mask, those: Mask, reach: float, estimator: Estimator
) -> Contrast | None:
    size = int(questions.max()) + 1
    units = np.column_stack(
        [
            np.bincount(questions[rows], weights, size)
            for rows in (these, those)
            for weights in (lean[rows], None)
        ]
    ).astype(np.float64)
    present = np.count_nonzero(units[:, 1::2], axis=0)
    if present.min() < 2:
        return None

    def difference(sums: Floats) -> Floats:
        return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]

    # Each side has a gap's own made-up questions, at its own average size.
    usual = np.diag(units[:, 1::2].sum(axis=0) / present)
    made_up = np.kron(usual, [[-reach, 1], [0, 1], [reach, 1]]).astype(np.float64)
    value = settled(difference(units.sum(axis=0, keepdims=True))[0])
    used = units[units.any(axis=1)]
    interval = estimator.interval(value, difference, used, made_up, np.full(6, 1 / 3))
    return Contrast(int(these.sum()), int(those.sum()), value, interval)


FEWEST_QUESTIONS = 30
_LEVEL = 0.05


@dataclass(frozen=True)
class Contest:
    """`advantage` is the share of `n` rows on which the judge did at least as well as the person.

    `p` is for the claim that the person leads by epsilon or more, and `won` rejects that.
    """

    n: int
    questions: int
    advantage: float
    p: float
    won: bool


@dataclass(frozen=True)
class Trial:
    advantage: float
    winning_rate: float
    passed: bool
    people: dict[str, Contest]


def trial(
    judge: Counts,
    people: Mapping[str, Counts],
    questions: Counts,
    epsilon: float,
    points: Floats | None = None,
) -> Trial | None:
    """Marks are numbered from 0, and -1 is no mark. None if no person has enough questions.

    Where each has its number of `points` on a scale, the nearer by root mean square wins a row.
    """

    def distance(given: Counts, others: Counts) -> Floats:
        apart = given != others if points is None else (points[given] - points[others]) ** 2
        return np.where(others < 0, 0.0, apart).sum(axis=0)  # type: ignore[no-any-return]

    marks = np.array(list(people.values()))
    usable = (judge >= 0) & ((marks >= 0).sum(axis=0) > 1)
    marks, judge, questions = marks[:, usable], judge[usable], questions[usable]
    found = {}
    for at, (name, own) in enumerate(zip(people, marks, strict=True)):
        others = np.delete(marks, at, axis=0)
        lead = np.sign(distance(judge, others) - distance(own, others))
        totals, sizes = question_sums(np.where(own >= 0, lead, np.nan), questions)
        if len(sizes) >= FEWEST_QUESTIONS:
            advantage = settled((lead[own >= 0] <= 0).mean())
            found[name] = (int(sizes.sum()), len(sizes), advantage, _p(totals, sizes, epsilon))
    if not found:
        return None
    from scipy.stats import false_discovery_control

    corrected = false_discovery_control([p for *_, p in found.values()], method="by")
    contests = {
        name: Contest(*each, bool(p <= _LEVEL))
        for (name, each), p in zip(found.items(), corrected, strict=True)
    }
    advantage = settled(np.mean([each.advantage for each in contests.values()]))
    winning_rate = sum(each.won for each in contests.values()) / len(contests)
    return Trial(advantage, winning_rate, winning_rate >= 0.5, contests)


def _p(totals: Floats, sizes: Floats, epsilon: float) -> float:
    mean, questions = totals.sum() / sizes.sum(), len(sizes)
    spread = ((totals - mean * sizes) ** 2).sum() * questions / (questions - 1)
    se = settled(np.sqrt(spread) / sizes.sum())
    return settled(stdtr(questions - 1, (mean - epsilon) / se)) if se else float(mean >= epsilon)
