"""Following models over runs: the last run against the earlier ones, by the two-part rule."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindmark.analyses.runs.records import StudyRun, key, readings, scored, wording
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.arrays import Floats
from blindmark.stats.resampling import whole
from blindmark.stats.significance import ALPHA, fisher_p, sum_p

SLIPPED, IMPROVED, NO_CHANGE, SPLIT = "slipped", "improved", "no change detected", "readers split"
MOST_ROTATED = 3


class RunScore(NamedTuple):
    """The total of `n` rows' values, which for a rate is how many are right."""

    right: float
    n: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.right) / self.n


@dataclass(frozen=True)
class Point:
    run: str
    right: float
    n: int
    accuracy: float


@dataclass(frozen=True)
class TrendReading:
    """One model's runs under one reading, on the `items` that it has a score for in all of them.

    `move` is the last run less the pooled earlier ones, and `swing` the distance between the first
    two. The last run would be called slipped at `slipped_at` right or fewer, and improved at
    `improved_at` or more; None means that no score could be.

    `p` is Fisher's, for a rate of whole rows. Without it, or where questions are `repeated` in a
    run, the call goes by `p_by_question`. That depends on more than the score, so there are no
    thresholds.
    """

    call: str
    items: int
    runs: list[Point]
    earlier_right: float
    earlier_n: int
    move: float
    swing: float
    p: float | None
    slipped_at: int | None
    improved_at: int | None
    p_by_question: float | None
    repeated: bool

    @property
    def has_thresholds(self) -> bool:
        return self.p is not None and not self.repeated


@dataclass(frozen=True)
class Flip:
    """An item that was mostly right in one of a model's last two runs, and not in the other."""

    item: str
    now: str
    readings: list[str]


@dataclass(frozen=True)
class ModelTrend:
    """`call` is None, with a `reason`, where the rule cannot be applied."""

    call: str | None
    reason: str | None
    could_improve: bool | None
    readings: dict[str, TrendReading]
    flipped: list[Flip]


@dataclass(frozen=True)
class ItemChanges:
    """How a run's items differ from those of the run before."""

    added: list[str]
    dropped: list[str]
    reworded: list[str]
    rekeyed: list[str]

    @property
    def rotated(self) -> int:
        return max(len(self.added), len(self.dropped)) + len(self.reworded)


def item_changes(before: StudyRun, after: StudyRun) -> ItemChanges:
    old, new = before.items, after.items
    both = sorted(old.keys() & new.keys())
    reworded = [id for id in both if wording(old[id]) != wording(new[id])]
    return ItemChanges(
        added=sorted(new.keys() - old.keys()),
        dropped=sorted(old.keys() - new.keys()),
        reworded=reworded,
        rekeyed=[id for id in both if key(old[id]) != key(new[id]) and id not in reworded],
    )


def shared_items(runs: Sequence[StudyRun]) -> list[str]:
    """The items that every run asked, with the same question and key."""
    ids = set.intersection(*(set(run.items) for run in runs))
    for before, after in pairwise(runs):
        changes = item_changes(before, after)
        ids -= {*changes.reworded, *changes.rekeyed}
    return sorted(ids)


def call_of(last: RunScore, earlier: RunScore, swing: Fraction) -> str:
    """A move is called only if it beats both chance and the swing between the first two runs.

    >>> [call_of(RunScore(right, 30), RunScore(108, 120), Fraction(0)) for right in (22, 23, 30)]
    ['slipped', 'no change detected', 'no change detected']
    """
    move = last.rate - earlier.rate
    if abs(move) <= swing or _p(last, earlier) >= ALPHA:
        return NO_CHANGE
    return IMPROVED if move > 0 else SLIPPED


def _p(last: RunScore, earlier: RunScore) -> float:
    p = fisher_p(int(last.right), last.n, int(earlier.right), earlier.n)
    assert p is not None
    return p


def last_run_p(means: Floats) -> float:
    """Of a row for each question and a column for each run: could any run have been the last?

    >>> round(last_run_p(np.array([[1, 1, 0]] * 3 + [[1, 0.5, 0.5]])), 6)
    0.024691
    """
    return sum_p(means, np.full(means.shape, 1 / means.shape[1]), means[:, -1])


def trend_reading(
    scores: dict[str, RunScore], means: Floats, *, counted: bool = True
) -> TrendReading:
    """`scores` holds three or more runs, oldest first, and `means` each question's in each.

    They are `counted` if every row's value is 0 or 1.
    """
    *before, last = scores.values()
    earlier = RunScore(sum(each.right for each in before), sum(each.n for each in before))
    swing = abs(before[0].rate - before[1].rate)

    def call_at(right: float) -> str:
        return call_of(RunScore(right, last.n), earlier, swing)

    move, p = last.rate - earlier.rate, _p(last, earlier) if counted else None
    by_question: float | None = None
    slipped_at = improved_at = None
    call = NO_CHANGE
    repeated = any(each.n > len(means) for each in scores.values())
    if repeated or not counted:
        by_question = last_run_p(means) if len(means) > 1 else None
        same_way = move * (means[:, -1].mean() - means.mean()) > 0
        if same_way and abs(move) > swing and by_question is not None and by_question < ALPHA:
            call = IMPROVED if move > 0 else SLIPPED
    else:
        call, by_question, possible = call_at(last.right), p, range(last.n + 1)
        not_slipped = bisect_left(possible, True, key=lambda right: call_at(right) != SLIPPED)
        improved = bisect_left(possible, True, key=lambda right: call_at(right) == IMPROVED)
        slipped_at = not_slipped - 1 if not_slipped else None
        improved_at = improved if improved <= last.n else None
    return TrendReading(
        call=call,
        items=len(means),
        runs=[Point(run, *score, float(score.rate)) for run, score in scores.items()],
        earlier_right=earlier.right,
        earlier_n=earlier.n,
        move=float(move),
        swing=float(swing),
        p=p,
        slipped_at=slipped_at,
        improved_at=improved_at,
        p_by_question=by_question,
        repeated=repeated,
    )


def model_trends(
    runs: Sequence[StudyRun], condition: str, items: list[str], measure: Measure
) -> dict[str, ModelTrend]:
    by_model: dict[str, list[StudyRun]] = {}
    for run in runs:
        rows = run.responses
        rows = rows[(rows["condition"] == condition) & rows["item"].isin(items)]
        for model, own in rows.groupby("model"):
            by_model.setdefault(str(model), []).append(replace(run, responses=own))
    return {model: _trend(own, runs[-1].name, measure) for model, own in sorted(by_model.items())}


def _trend(runs: list[StudyRun], last: str, measure: Measure) -> ModelTrend:
    def uncalled(reason: str) -> ModelTrend:
        return ModelTrend(None, reason, None, {}, [])

    if runs[-1].name != last:
        return uncalled("it has no response in the last run")
    if len(runs) < 3:
        return uncalled("it needs two earlier runs as its baseline")
    words = {} if measure.higher_is_better else {IMPROVED: "higher", SLIPPED: "lower"}
    found: dict[str, TrendReading] = {}
    flips: dict[tuple[str, str], list[str]] = {}
    for name, readers in readings(runs).items():
        tables = [scored(run.responses, reader) for run, reader in zip(runs, readers, strict=True)]
        items = set.intersection(*(set(table["item"]) for table in tables))
        if not items:
            continue
        tables = [table[table["item"].isin(items)] for table in tables]
        scores = [RunScore(whole(table["value"].sum()), len(table)) for table in tables]
        means = np.column_stack([table.groupby("item")["value"].mean() for table in tables])
        counted = measure.kind == "rate" and all(t["value"].isin([0, 1]).all() for t in tables)
        by_run = {run.name: score for run, score in zip(runs, scores, strict=True)}
        reading = trend_reading(by_run, means, counted=counted)
        found[name] = replace(reading, call=words.get(reading.call, reading.call))
        for flip in _flips(tables[-2], tables[-1], measure):
            flips.setdefault(flip, []).append(name)
    if not found:
        return uncalled("no question has a score in all of its runs")
    calls = {each.call for each in found.values()}
    could_improve = all(each.improved_at is not None for each in found.values())
    return ModelTrend(
        call=calls.pop() if len(calls) == 1 else SPLIT,
        reason=None,
        could_improve=could_improve
        if not words and all(each.has_thresholds for each in found.values())
        else None,
        readings=found,
        flipped=[Flip(item, now, names) for (item, now), names in sorted(flips.items())],
    )


def _flips(
    before: pd.DataFrame, after: pd.DataFrame, measure: Measure
) -> Iterator[tuple[str, str]]:
    """The items that crossed the middle of the figure's range."""
    middle, sides = (
        sum(measure.ends) / 2,
        ("wrong", "right") if measure == ACCURACY else ("low", "high"),
    )
    was, now = (table.groupby("item")["value"].mean() - middle for table in (before, after))
    for item, side in now[was * now < 0].items():
        yield str(item), sides[side > 0]
