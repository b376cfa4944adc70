"""Two runs or arms side by side, on the asks that they share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from blindmark.analyses.runs.records import StudyRun, key, readings, scored, shared_measure, wording
from blindmark.rubric.measures import Measure
from blindmark.stats.resampling import whole
from blindmark.study.items import Item

ASK = ["item", "model", "condition", "repetition"]
Ask = tuple[str, str, str, int]


@dataclass(frozen=True)
class SharedItems:
    """`shared` items have one question in both arms, and no change of which answer is right.

    Among them, `reworded_options` differ in wording only. Where that touches the key, they are in
    `reworded_keys` too, and only choices are compared on them. The rest are left out.
    """

    shared: list[str]
    reworded_options: list[str]
    reworded_keys: list[str]
    changed_questions: list[str]
    changed_keys: list[str]
    only_in: dict[str, list[str]]


@dataclass(frozen=True)
class Missing:
    """An ask that has a score in one arm, and none in `arm`."""

    arm: str
    item: str
    model: str
    condition: str
    repetition: int
    why: str


@dataclass(frozen=True)
class Arm:
    """One arm's total and figure, named for a rate. `sd` is the figure's, over repetitions."""

    right: float
    accuracy: float
    sd: float | None


@dataclass(frozen=True)
class Difference:
    """The second arm less the first, on the same `rows`. The noise floor is one item."""

    rows: int
    items: int
    first: Arm
    second: Arm
    difference: float
    noise_floor: float
    below_noise_floor: bool


def shared_items(first: StudyRun, second: StudyRun) -> SharedItems:
    pairs = {id: (item, second.items[id]) for id, item in first.items.items() if id in second.items}
    changed = sorted(id for id, (a, b) in pairs.items() if wording(a) != wording(b))
    rekeyed = sorted(id for id, (a, b) in pairs.items() if id not in changed and _rekeyed(a, b))
    shared = {id: pairs[id] for id in sorted(pairs.keys() - {*changed, *rekeyed})}
    return SharedItems(
        shared=list(shared),
        reworded_options=[id for id, (a, b) in shared.items() if _options(a) != _options(b)],
        reworded_keys=[id for id, (a, b) in shared.items() if key(a) != key(b)],
        changed_questions=changed,
        changed_keys=rekeyed,
        only_in={run.name: sorted(run.items.keys() - pairs.keys()) for run in (first, second)},
    )


def _options(item: Item) -> tuple[str, ...]:
    return item.checked, item.myth, *item.distractors


def _rekeyed(a: Item, b: Item) -> bool:
    """Whether what is right in one arm is offered as wrong in the other."""
    return a.checked != b.checked and (a.checked in _options(b) or b.checked in _options(a))


def comparable(
    run: StudyRun, other: StudyRun, items: SharedItems, piloted: Collection[Ask]
) -> StudyRun:
    """The run's responses to shared items, from the models and conditions that both arms have.

    An ask that either arm spent on a pilot is left out.
    """
    rows = run.responses
    cells = pd.MultiIndex.from_frame(other.responses[["model", "condition"]])
    kept = pd.MultiIndex.from_frame(rows[["model", "condition"]]).isin(cells)
    kept &= rows["item"].isin(items.shared)
    kept &= (rows["options"] > 0) | ~rows["item"].isin(items.reworded_keys)
    kept &= ~pd.MultiIndex.from_frame(rows[ASK]).isin(piloted)
    return replace(run, responses=rows[kept])


def scored_asks(run: StudyRun) -> dict[Ask, bool]:
    """Whether each response has a score under any reader."""
    rows = run.responses
    has_score = rows[[f"value:{reader}" for reader in run.readers]].notna().any(axis=1)
    asks: dict[Any, bool] = has_score.groupby([rows[name] for name in ASK]).any().to_dict()
    return asks


def missing_asks(run: StudyRun, other: StudyRun, failures: Mapping[Ask, str]) -> list[Missing]:
    """What `other` has scored and `run` has not. `failures` has the run's failed asks."""
    own = scored_asks(run)
    choices = set(run.responses.loc[run.responses["options"] > 0, "condition"])

    def why(ask: Ask) -> str:
        if ask in own:
            return "unreadable" if ask[2] in choices else "not marked"
        return failures.get(ask, "not asked")

    lacking = (ask for ask, has in scored_asks(other).items() if has and not own.get(ask))
    return [Missing(run.name, *ask, why(ask)) for ask in sorted(lacking)]


def differences(first: StudyRun, second: StudyRun) -> dict[str, dict[str, dict[str, Difference]]]:
    """By model, condition and reading, on the asks that both arms have scored."""
    found: dict[str, dict[str, dict[str, Difference]]] = {}
    theirs = dict(iter(second.responses.groupby(["model", "condition"])))
    for cell, rows in first.responses.groupby(["model", "condition"]):
        if cell not in theirs:
            continue
        for name, (one, two) in readings([first, second]).items():
            both = scored(rows, one).merge(
                scored(theirs[cell], two), on=["item", "repetition", "rival"]
            )
            if len(both):
                model, condition = map(str, cell)
                difference = _difference(both, shared_measure([first, second], condition))
                found.setdefault(model, {}).setdefault(condition, {})[name] = difference
    return found


def _difference(both: pd.DataFrame, measure: Measure) -> Difference:
    first, second = _side(both, "value_x"), _side(both, "value_y")
    rows, items, gained = len(both), both["item"].nunique(), second.right - first.right
    # In totals, so that a difference of exactly one item is never rounded under the floor.
    below = abs(gained) * items < rows * measure.reach
    return Difference(rows, items, first, second, gained / rows, measure.reach / items, below)


def _side(both: pd.DataFrame, column: str) -> Arm:
    repetitions = both["repetition"].nunique()
    every = both[both.groupby(["item", "rival"])[column].transform("size") == repetitions]
    by_repetition = every.groupby("repetition")[column].mean()
    sd = float(by_repetition.std(ddof=0)) if len(by_repetition) > 1 else None
    return Arm(whole(both[column].sum()), float(both[column].mean()), sd)
