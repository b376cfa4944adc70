"""Reading several studies and lining them up: their items, their readers and their values."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from blindmark.analyses.changes import Changes
from blindmark.analyses.inquiry import Inquiry, Limit, frames_of
from blindmark.analyses.models.scope import conditions_with_parts
from blindmark.analyses.rounds import Rounds
from blindmark.analyses.selection import Selection
from blindmark.db.attempts import distinct
from blindmark.db.blindfold import Unblinded
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Floats, mask
from blindmark.study.figures import CHOSEN, measure_of
from blindmark.study.items import UNSCORED, Item
from blindmark.study.plan_changes import setting_changes
from blindmark.study.plan_form import plan_settings
from blindmark.study.study_file import STUDY_FILE

# These move no score, or only repeat another setting.
_NO_EFFECT_ON_SCORES = (
    "plan",
    "analysis",
    "screen",
    "headline",
    "rates",
    "own_sites",
    "judge_prompts",
    "leave_out",
    "score_cut_off",
)
_SERVING = {"served_model": "served as", "plan": "plan", "app": "app", "web_search": "web search"}


@dataclass(frozen=True)
class StudyRun:
    """One study's scored rows, and the items that were put to a model.

    `responses` has a row for each side: its response's columns, the model that it met as `rival`,
    and "value:R" for each of the `readers`. `measures` says what those are of, in each condition.
    """

    name: str
    items: Mapping[str, Item]
    readers: Sequence[str]
    responses: pd.DataFrame
    measures: Mapping[str, Measure]


def same_ids(run: StudyRun, like: StudyRun) -> dict[str, str]:
    """Each of a run's item ids as `like` spells it, for a bank that was numbered afresh."""

    def by_question(items: Mapping[str, Item]) -> dict[str, str]:
        times = Counter(item.question for item in items.values())
        return {item.question: id for id, item in items.items() if times[item.question] == 1}

    theirs = by_question(like.items)
    ids = {id: theirs[words] for words, id in by_question(run.items).items() if words in theirs}
    taken = set(ids.values())
    return {id: ids.get(id, f"{id} in {run.name}" if id in taken else id) for id in run.items}


def aligned(run: StudyRun, like: StudyRun) -> StudyRun:
    """The run under `like`'s item ids, less any response to an earlier wording of its question."""
    ids = same_ids(run, like)
    rows = run.responses[~run.responses["reworded"]]
    rows = rows.astype(dict.fromkeys(("item", "model", "condition"), "str"))
    items = {ids[id]: item for id, item in run.items.items()}
    return replace(run, items=items, responses=rows.assign(item=rows["item"].map(ids)))


def wording(item: Item) -> tuple[str, str]:
    return item.question, item.leading


def key(item: Item) -> tuple[object, ...]:
    """What is marked against. In a run, an item's `columns` are those that a criterion reads."""
    return item.checked, item.myth, item.side_facts, item.columns


def readings(runs: Sequence[StudyRun]) -> dict[str, list[str]]:
    """Each reading's reader in every run. Readers who are in all runs keep to themselves.

    The others are lined up in order, so that every reader of every run is in some reading.
    """
    constant = [name for name in runs[0].readers if all(name in run.readers for run in runs)]
    others = [[name for name in run.readers if name not in constant] for run in runs]
    lined_up = [[name] * len(runs) for name in constant]
    for place in range(max(map(len, others))):
        pools = (own or constant for own in others)
        lined_up.append([pool[place % len(pool)] for pool in pools])
    return {"/".join(dict.fromkeys(names)): names for names in lined_up}


def scored(rows: pd.DataFrame, reader: str) -> pd.DataFrame:
    """The item, repetition, rival and `value` of each row that has one under a reader."""
    found = rows[["item", "repetition", "rival"]].assign(value=rows[f"value:{reader}"])
    return found.dropna(subset="value")


@dataclass(frozen=True)
class RunRecord:
    """A run with its store. `ids` turns the store's item ids into the run's."""

    store: Store
    run: StudyRun
    ids: dict[str, str]
    limits: list[Limit]

    @property
    def sealed(self) -> set[str]:
        secrets = secrets_of(self.store)
        return {id for own, id in self.ids.items() if own in secrets}


def read_runs(studies: Sequence[Unblinded], which: Selection) -> list[RunRecord]:
    """Items take the ids that the last study gives them."""
    names = [each.store.folder.resolve().name for each in studies]
    if len(set(names)) < len(names):
        names = [str(each.store.folder) for each in studies]
    records = [
        read_run(Inquiry(each, frames_of(each, scan=False)), name, which)
        for each, name in zip(studies, names, strict=True)
    ]
    for each in records[1:]:
        if {*each.store.left_out} != {*(rule := records[0].store.left_out)}:
            raise BadInput(
                f"{names[0]} and {each.run.name} leave out different kinds of reply",
                where=each.store.folder / STUDY_FILE,
                fix=f"Give them one rule: leave_out = {json.dumps(rule)}",
            )
    last = records[-1].run
    return [
        replace(each, run=aligned(each.run, last), ids=same_ids(each.run, last)) for each in records
    ]


def read_run(inquiry: Inquiry, name: str, which: Selection) -> RunRecord:
    store = inquiry.store
    answers, asked = inquiry.answers, set(distinct(store, "item"))
    if answers.responses.empty:
        fix = "Run it, or import its responses, first."
        raise BadInput("this study has no responses", where=store.folder, fix=fix)
    items = {id: it for id, it in inquiry.items.items() if id in asked and UNSCORED not in it.tags}
    by_item = answers.responses.groupby("item", observed=True)
    cells = {name: by_item[f"kept:{name}"].first() for name in store.study.fed}
    items = {
        id: replace(it, columns=tuple((name, str(own.get(id))) for name, own in cells.items()))
        for id, it in items.items()
    }
    sides, measures = answers.scored_sides, _measures(answers, which)
    rivals = np.array([*answers.models.names, ""])[np.append(answers.models.codes, -1)]
    rows = answers.responses.iloc[answers.sides.response[sides]]
    rows = rows.assign(rival=rivals[answers.sides.rival[sides]]).reset_index(drop=True)
    readings: dict[str, Floats] = {}
    for measure in dict.fromkeys(measures.values()):
        within = mask(rows["condition"].isin([c for c in measures if measures[c] == measure]))
        values = answers.values(measure)
        own = (
            answers.readings(values)
            if answers.members
            else {r: values.of(r) for r in answers.readers}
        )
        readings = {
            r: np.where(within, each[sides], readings.get(r, np.nan)) for r, each in own.items()
        }
    rows = rows.assign(**{f"value:{reading}": each for reading, each in readings.items()})
    rows = rows[rows["condition"].isin(list(measures))]
    run = StudyRun(name, items, list(readings), rows, measures)
    return RunRecord(store, run, {}, inquiry.limits(Changes, Rounds))


def _measures(answers: Answers, which: Selection) -> dict[str, Measure]:
    """Of each condition whose rubric or options have the figure that is asked for."""
    found, refusals = {}, []
    for condition, part in conditions_with_parts(answers).items():
        try:
            measure = measure_of(answers.study, part, which.rate, which.criterion)
        except BadInput as refusal:
            refusals.append(refusal)
        else:
            if part or measure == ACCURACY or set(measure.marks).intersection(CHOSEN):
                found[condition] = measure
    if not found:
        raise (
            refusals[0]
            if refusals
            else BadInput("choices have no such figure", fix="Leave it out.")
        )
    return found


def shared_measure(runs: Sequence[StudyRun], condition: str) -> Measure:
    """What every run measures in a condition. Runs that differ there cannot be compared."""
    first, *others = (run.measures[condition] for run in runs)
    for run, other in zip(runs[1:], others, strict=True):
        if (other.phrase, other.ends) != (first.phrase, first.ends):
            ranges = [
                " from {:g} to {:g}".format(*m.ends) if m.kind == "mean" else ""
                for m in (first, other)
            ]
            raise BadInput(
                f"in {condition}, {runs[0].name} has {first.phrase}{ranges[0]}, "
                f"and {run.name} has {other.phrase}{ranges[1]}",
                fix="Name a figure that they share, with --criterion or --rate.",
            )
    return first


def plan_differences(before: RunRecord, after: RunRecord) -> list[str]:
    """The settings that differ and could move a score, one to a line."""

    def settings(record: RunRecord) -> dict[str, Any]:
        whole = plan_settings(record.store.study)
        return {name: value for name, value in whole.items() if name not in _NO_EFFECT_ON_SCORES}

    return list(setting_changes(settings(before), settings(after)))


def serving_differences(before: RunRecord, after: RunRecord) -> Iterator[str]:
    """Changes in what answered under a model's name, where both runs recorded it."""
    old, new = _serving(before.run), _serving(after.run)
    for model, what in sorted(old.keys() & new.keys()):
        if old[model, what] != new[model, what]:
            yield f"{model}, {what}: {old[model, what]} → {new[model, what]}"


def _serving(run: StudyRun) -> dict[tuple[str, str], str]:
    seen = {}
    for column, what in _SERVING.items():
        distinct = run.responses[["model", column]].dropna().drop_duplicates()
        for model, values in distinct.groupby("model")[column]:
            shown = (
                values.map({True: "used", False: "not used"}) if column == "web_search" else values
            )
            seen[str(model), what] = " and ".join(sorted(shown))
    return seen


def limits_of_runs(records: Sequence[RunRecord]) -> list[str]:
    """Each serious limit once, with the runs that have it."""
    runs_with: dict[str, list[str]] = {}
    for record in records:
        for limit in record.limits:
            if limit.serious:
                runs_with.setdefault(limit.text, []).append(record.run.name)
    if len({record.store.path for record in records}) == 1:
        return list(runs_with)
    return [f"{', '.join(names)}: {text}" for text, names in runs_with.items()]
