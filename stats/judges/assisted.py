"""A person's mean over all rows, from their marks on a random sample and a judge's on every row.

This is PPI++ (Angelopoulos, Duchi and Zrnic 2023), with errors clustered by question. The judge
only predicts the person: however wrong it is, the sample measures that and takes it off.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.arrays import Counts, Floats, Mask
from blindmark.stats.estimates import Estimate, Estimator, Gap, stretched
from blindmark.stats.resampling import settled
from blindmark.text import count

Z = 1.959964
FEWEST_MARKS = 30
_FEWEST_OF_A_KIND = 5
_MOST_UNJUDGED = 0.05
UNLIKE = 0.001


@dataclass(frozen=True)
class Prediction:
    """`weight` is how far the judge was trusted. `terms` is each row's part in the error.

    `unseen` is the variance allowed for errors of the judge too rare for the sample to have shown.
    """

    value: float
    weight: float
    terms: Floats
    unseen: float


def sample_p(values: Floats, sampled: Mask, questions: Counts) -> float:
    """The p of the claim that the `sampled` rows were drawn at random, by the mean of their values.

    The error is clustered by question, and is no less than that of rows drawn one by one.
    """
    known = ~np.isnan(values)
    values, sampled = values[known], sampled[known]
    if sampled.all() or not sampled.any() or not np.ptp(values):
        return 1.0
    weights = np.where(sampled, 1 / sampled.sum(), -1 / (~sampled).sum())
    terms = weights * (values - values.mean())
    se = max(standard_error(terms, questions[known]), values.std() * np.sqrt((weights**2).sum()))
    return settled(2 * ndtr(-abs(terms.sum()) / se))


def as_prediction(metric: Floats, person: Floats, ends: Ends) -> Floats:
    """A metric's numbers on the scale of the marks, rising with the person's.

    They are spread as widely as marks can be, so that no weight above 1 is called for.
    """
    known, read = ~np.isnan(metric), ~np.isnan(metric + person)
    if not (read.any() and np.ptp(metric[known])):
        return np.where(known, sum(ends) / 2, np.nan)
    scores = (metric - metric[known].mean()) / metric[known].std()
    if len(np.unique(scores[known])) == 2:  # a pass or a fail, which can agree with a mark
        scores = np.sign(scores)
    sign = -1 if scores[read] @ (person[read] - person[read].mean()) < 0 else 1
    return (sum(ends) + sign * scores * (ends[1] - ends[0])) / 2  # type: ignore[no-any-return]


def why_own_is_safer(person: Floats, questions: Counts) -> str | None:
    """Where the normal interval would be too narrow, or the judge has nothing to add."""
    read = ~np.isnan(person)
    given = person[read]
    if read.all():
        return "the person has read every row"
    if len(np.unique(questions[read])) < _FEWEST_OF_A_KIND:
        return f"the sample has fewer than {_FEWEST_OF_A_KIND} questions"
    if len(given) - np.unique(given, return_counts=True)[1].max() < _FEWEST_OF_A_KIND:
        return f"fewer than {_FEWEST_OF_A_KIND} of the sample's rows differ from the rest"
    return None


def predict(person: Floats, judge: Floats, reach: float) -> Prediction:
    """`person` is NaN on the rows that they did not read. The judge has a value for every row."""
    read = ~np.isnan(person)
    given, n, unread = person[read], int(read.sum()), int((~read).sum())
    together = ((given - given.mean()) * (judge[read] - judge[read].mean())).mean()
    spread = (1 + n / unread) * judge.var(ddof=1)
    weight = float(np.clip(together / spread, 0, 1)) if np.ptp(judge) else 0.0
    errors, rest = given - weight * judge[read], weight * judge[~read]
    terms = np.empty(len(person))
    terms[read], terms[~read] = (errors - errors.mean()) / n, (rest - rest.mean()) / unread
    apart = given != judge[read]
    unseen = 2 * (weight * reach / n) ** 2 if apart.sum() < _FEWEST_OF_A_KIND else 0.0
    return Prediction(settled(errors.mean() + rest.mean()), settled(weight), terms, unseen)


def standard_error(terms: Floats, questions: Counts, unseen: float = 0) -> float:
    return settled(np.sqrt((np.bincount(questions, terms) ** 2).sum() + unseen))


def interval_about(value: float, se: float, ends: Ends, quantile: float = Z) -> Ends:
    """
    >>> interval_about(0.95, 0.05, (0, 1))
    (0.8520018, 1.0)
    """
    low, high = np.clip([value - quantile * se, value + quantile * se], *ends)
    return settled(low), settled(high)


@dataclass(frozen=True)
class Assisted(Estimate):
    """The person read `labelled` rows and not `unlabelled` ones. `own` is from their rows alone.

    `weight` is how far the judge was trusted, and `worth` the person's marks that would give this
    width with no judge. With no `weight`, its reason says why, and the figure is the person's own,
    or None if their sample cannot speak for all the rows.
    """

    measure: Measure
    judge: str
    labelled: int
    unlabelled: int
    weight: float | None
    worth: int | None
    own: Estimate


def _obstacle(person: Floats, judge: Floats) -> str | None:
    if (unread := int(np.isnan(judge).sum())) > _MOST_UNJUDGED * len(judge):
        return f"the judge has not marked {unread:,} of the {count(len(judge), 'row')}"
    if (n := int(np.count_nonzero(~np.isnan(person)))) < FEWEST_MARKS:
        return f"the sample has {count(n, 'row')}, and the method needs {FEWEST_MARKS}"
    return None


def _filled(judge: Floats, ends: Ends) -> Floats:
    """Any fixed prediction is valid, so the few rows that a judge left get the middle one."""
    return np.nan_to_num(judge, nan=sum(ends) / 2)


def assisted(
    person: Floats,
    judge: Floats,
    questions: Counts,
    measure: Measure,
    estimator: Estimator,
    name: str,
    refusal: str | None = None,
) -> Assisted:
    ends = measure.ends
    own = estimator.mean(person, questions, ends)
    counts: dict[str, Any] = {"labelled": own.n, "unlabelled": len(person) - own.n}
    found = Assisted(
        **vars(own), **counts, measure=measure, judge=name, weight=None, worth=None, own=own
    )
    if own.n < len(person) and (why := refusal or _obstacle(person, judge)):
        reasons = dict.fromkeys(("value", "interval", "se", "weight", "worth"), why)
        return replace(found, value=None, interval=None, se=None, reasons=reasons)
    if why := why_own_is_safer(person, questions):
        return replace(found, reasons=own.reasons | dict.fromkeys(("weight", "worth"), why))
    prediction = predict(person, _filled(judge, ends), measure.reach)
    se = standard_error(prediction.terms, questions, prediction.unseen)
    ends = stretched(ends, person)
    return replace(
        found,
        value=float(np.clip(prediction.value, *ends)),
        interval=interval_about(prediction.value, se, ends),
        se=se,
        weight=prediction.weight,
        worth=round(own.n * ((own.se or 0) / se) ** 2),
    )


def assisted_gap(
    person: Floats,
    judge: Floats,
    questions: Counts,
    measure: Measure,
    first: Counts,
    second: Counts,
) -> Gap | str:
    """The assisted figure of some rows less that of others, or why there is none.

    Both are over the questions that the two share, and their errors are summed by question. The
    test is Student's, by the side with fewer questions read: on 20, a normal one is too ready.
    """
    shared = np.intersect1d(questions[first], questions[second])
    gap, unseen, terms, freedom = 0.0, 0.0, np.zeros(len(person)), len(shared)
    for rows, sign in ((first, 1), (second, -1)):
        rows = rows[np.isin(questions[rows], shared)]
        why = _obstacle(person[rows], judge[rows])
        if why := why or why_own_is_safer(person[rows], questions[rows]):
            return why
        prediction = predict(person[rows], _filled(judge[rows], measure.ends), measure.reach)
        gap += sign * prediction.value
        unseen += prediction.unseen
        terms[rows] = sign * prediction.terms
        freedom = min(freedom, len(np.unique(questions[rows][~np.isnan(person[rows])])) - 1)
    se = standard_error(terms, questions, unseen)
    low, high = stretched(measure.ends, person)
    interval = interval_about(gap, se, (low - high, high - low), stdtrit(freedom, 0.975))
    p = settled(2 * stdtr(freedom, -abs(gap) / se))
    return Gap(len(shared), 0, 0, settled(gap), interval, se, p, {})
