"""Which rows a table or a comparison is about, and the groups that they fall into."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from blindmark.analyses.models.narrowing import KEPT, Narrowing, column_for, narrowed_to, spelt_name
from blindmark.analyses.selection import Selection
from blindmark.errors import BadInput, suggest
from blindmark.rubric.measures import Measure
from blindmark.stats.answers import LENIENT, STRICT, Answers
from blindmark.stats.arrays import Counts, Mask, Names, mask
from blindmark.stats.figures import AVERAGE, Basis, Groups, Labels, Measured, every_time
from blindmark.stats.marked import in_study_order
from blindmark.study.figures import measure_of
from blindmark.study.items import Item
from blindmark.text import count, fold

MOST_CELLS, MOST_TIMES = 10_000, 20
_ALIKE = 0.95
_EVERY_ROW = Narrowing()


@dataclass(frozen=True)
class Scope:
    """Some sides and their values. `condition` is the one that they are all from, if any.

    `part` names their rubric, and is None for choices.
    """

    answers: Answers
    sides: Counts
    measured: Measured
    condition: str | None
    notes: list[str]
    calls: str
    part: str | None
    where: Narrowing

    @property
    def responses(self) -> Counts:
        return self.answers.sides.response[self.sides]

    @property
    def rivals(self) -> Counts:
        """The response that each side met, or -1."""
        return self.answers.sides.rival[self.sides]

    @property
    def tried(self) -> Counts:
        """A number for each model, condition and question."""
        rows = self.answers.responses.iloc[self.responses]
        groups = rows.groupby(["model", "condition", "item"], observed=True)
        return np.asarray(groups.ngroup(), np.int64)

    def lost(self, by: Sequence[str], items: Mapping[str, Item]) -> pd.DataFrame:
        """The asks that gave no response, with a column for each of these names."""
        lost = self.answers.lost[self.where.keeps(self.answers.lost)]
        lost = lost.astype(object).rename(columns=lambda c: c.removeprefix(KEPT))
        if self.condition:
            lost = lost[lost["condition"] == self.condition]
        if "tag" in by:
            lost = lost.assign(tag=lost["item"].map(lambda id: {*items[id].tags})).explode("tag")
        return lost[:0] if (self.rivals >= 0).any() else lost

    def are_alike(self, groups: Groups) -> bool:
        """Whether nearly all of each model's questions are everyone's, or each two met as often."""
        [values], questions = self.measured.averaged.readings.values(), self.measured.questions
        scored = [kept for rows in groups if len(kept := rows[~np.isnan(values[rows])])]
        if len(scored) < 2:
            return True
        if (self.rivals >= 0).any():
            rivals = self.answers.models.codes[self.rivals]
            met = [np.unique(rivals[rows], return_counts=True)[1] for rows in scored]
            times = np.concatenate(met)
            is_full = all(len(each) == len(met) - 1 for each in met)
            return is_full and bool(times.min() >= _ALIKE * times.max())
        own = [np.unique(questions[rows]) for rows in scored]
        return len(reduce(np.intersect1d, own)) >= _ALIKE * max(map(len, own))

    def check_comparable(self) -> None:
        """Refuse a figure in which one model cannot be ahead of another."""
        if (self.rivals >= 0).any() and not (measure := self.measured.measure).head_to_head:
            cause = f'"{measure.criterion}" was asked of whole pairs, so it favours neither side'
            fix = "Name a preference with --criterion, or use `blindmark table`."
            raise BadInput(cause, fix=fix)

    def about(self, groups: Groups) -> dict[str, Any]:
        """The fields of `OneFigure`, but for its notes."""
        measured = self.measured
        found = {"measure": measured.measure, "by": groups.by, "condition": self.condition}
        return found | {
            "readings": (*measured.readings,),
            "calls": self.calls,
            "apart": measured.apart,
        }


def scope_of(
    answers: Answers, by: Sequence[str], which: Selection, where: Narrowing = _EVERY_ROW
) -> Scope:
    """Conditions are never pooled: unless named, or broken down by, the first open one is taken."""
    parts = conditions_with_parts(answers)
    if not parts:
        raise BadInput("this study has no responses", fix="Run it, or import its responses, first.")
    condition = which.condition and spelt_condition(which.condition, list(parts))
    sides, notes, part = answers.scored_sides, [], answers.part if answers.main.any() else None
    if not len(sides):
        raise BadInput("this study has no pairs yet", fix="Issue a sheet, or import pairs, first.")
    kept = where.keeps(answers.responses)
    if (answers.sides.rival[sides] >= 0).any():
        apart = _is_apart(answers, sides, by) | ~kept[answers.sides.rival[sides]]
        if measure_of(answers.study, part, which.rate, which.criterion).head_to_head:
            sides = _contested(sides, apart)
            notes.append("A tie is half a win. A win rate depends on which models were met.")
        else:
            sides = sides[np.isin(sides, answers.main_rows) | apart]
            notes.append("An answer here is a whole pair, which counts once in each of its groups.")
    else:
        if condition is None and "condition" not in by:
            offered = where.values.get("condition") or list(parts)
            condition = next((name for name in offered if parts[name] == part), offered[0])
        if condition and (others := [name for name in parts if name != condition]):
            notes.append(f"This is {condition} alone, without {', '.join(others)}.")
        part = parts[condition] if condition else part
    if condition:
        # Appended for a side that met no rival.
        within = np.append(mask(answers.responses["condition"] == condition), True)
        sides = sides[within[answers.sides.response[sides]] & within[answers.sides.rival[sides]]]
    if where.values:
        sides, note = _narrowed(answers, sides, kept, narrowed_to(where.values))
        notes.append(note)
    measure = measure_of(answers.study, part, which.rate, which.criterion)
    if (asked := answers.rubric.criterion(measure.criterion or "")) and asked.column:
        tags = answers.tags(asked)
        if measure.marks and measure.name not in tags:
            raise BadInput(
                f'no check has the tag "{measure.name}"', fix=suggest(measure.name, tags)
            )
    measured = answers.measured(measure, sides, sound=True)
    if which.assist is None:
        notes += _on_the_readers(answers, sides, measured.basis)
    scope = Scope(answers, sides, measured, condition, notes, answers.calls, part, where)
    return scope if which.every is None else all_of(scope, which.every)


def all_of(scope: Scope, times: int) -> Scope:
    """With each question's chance that a model is right so many `times` running."""
    measure = scope.measured.measure
    if measure.kind != "rate" or (scope.rivals >= 0).any():
        fix = "Name an accuracy or a rate, with --criterion or --rate."
        raise BadInput(f"--every counts tries, and this figure is a {measure.phrase}", fix=fix)
    if not 1 <= times <= MOST_TIMES:
        raise BadInput(f"--every takes a number of tries from 1 to {MOST_TIMES}", fix="Try 2.")
    measured = every_time(scope.measured, scope.tried, times)
    note = (
        f"Each figure is the chance that {count(times, 'try', 'tries')} at a question would all "
        "count, and n counts the questions that were tried so often."
    )
    measured = replace(measured, lacking=f"no question has {times} tries with a score")
    return replace(scope, measured=measured, notes=[note, *scope.notes])


def _is_apart(answers: Answers, sides: Counts, by: Sequence[str]) -> Mask:
    """Whether each side's rival falls in another group."""
    kept = np.zeros(len(sides), np.bool_)
    for codes in (column_of(answers, name).codes for name in by if name != "tag"):
        kept |= codes[answers.sides.response[sides]] != codes[answers.sides.rival[sides]]
    return kept


def _narrowed(answers: Answers, sides: Counts, kept: Mask, where: str) -> tuple[Counts, str]:
    """The sides whose own response is kept, and a note on the rest."""
    left = sides[kept[answers.sides.response[sides]]]
    if not len(left):
        fix = "Give --where less, or name the condition that has them."
        raise BadInput(f"this figure has no {answers.rubric.noun} whose {where}", fix=fix)
    rows = answers.sides.subject if answers.rubric.responses > 1 else answers.sides.response
    every, some = (len(np.unique(rows[each])) for each in (sides, left))
    out = f", which leaves out {every - some:,} of {count(every, answers.rubric.noun)}"
    return left, f"This is only where {where}{out if some < every else ''}."


def _contested(sides: Counts, apart: Mask) -> Counts:
    if not apart.any():
        cause = "both sides of every pair are in one group, whose win rate must be a half"
        raise BadInput(cause, fix="Break down by something that they differ in, such as model.")
    return sides[apart]


def _on_the_readers(answers: Answers, sides: Counts, basis: Basis) -> Iterator[str]:
    if basis.rows < basis.marked and answers.calls == AVERAGE:
        if not answers.members:
            shared = count(basis.rows, answers.rubric.noun)
            yield f"Each reader's own figure is on the {shared} that all of them marked."
    elif basis.rows < basis.marked:
        who = "Two or more readers" if answers.members else "Every reader"
        so = "and the figures rest on those" if basis.enough else "too few for any figure"
        marked = count(basis.marked, f"marked {answers.rubric.noun}")
        yield f"{who} marked {basis.rows:,} of the {marked}, {so}."
    if answers.members and (answers.sides.subject[sides] >= 0).any():
        yield "“At least” settles every dispute down, and “at most” up."


def conditions_with_parts(answers: Answers) -> dict[str, str | None]:
    """Each condition that has responses, with its rubric's name if any are open."""
    names, opened = answers.conditions.names, answers.conditions.count(answers.is_open)
    return {
        name: answers.study.part_of(name) if opened[names.index(name)] else None
        for name in in_study_order(names, answers.study)
    }


def spelt_condition(condition: str, known: list[str]) -> str:
    for name in sorted(known, key=lambda name: name != condition):
        if fold(name) == fold(condition):
            return name
    cause = f'there are no responses in a condition "{condition}"'
    raise BadInput(cause, fix=suggest(condition, known))


def names_to_break_by(frame: pd.DataFrame, by: Sequence[str]) -> tuple[str, ...]:
    """The names as the study spells them."""
    return tuple(dict.fromkeys(spelt_name(frame, name, "break the figure down by") for name in by))


def groups_of(
    answers: Answers, items: Mapping[str, Item], responses: Counts, by: Sequence[str]
) -> Groups:
    """The rows of `responses` grouped by these names, in the order in which a table lists them."""
    by, rows = names_to_break_by(answers.responses, by), np.arange(len(responses))
    codes = np.zeros(len(rows), np.int64)
    labels: list[Labels] = [{}] if len(rows) else []
    for name in by:
        if name == "tag":
            copies, column = _tags(answers, items, responses[rows])
            rows, codes = rows[copies], codes[copies]
        else:
            whole = column_of(answers, name)
            column = Names(whole.codes[responses[rows]], whole.names)
        ordered = sorted(column.names, key=naturally)
        values = [
            *(in_study_order(ordered, answers.study) if name == "condition" else ordered),
            None,
        ]
        place = {value: at for at, value in enumerate(values)}
        places = np.array([place[value] for value in (*column.names, None)])[column.codes]
        codes, found = pd.factorize(codes * len(values) + places, sort=True)
        if len(found) > MOST_CELLS:
            raise BadInput(
                f"that makes {len(found):,} groups, and {MOST_CELLS:,} is the most",
                fix=f'Break down by fewer names, or by one with fewer values than "{name}".',
            )
        labels = [
            labels[n // len(values)] | {name: values[n % len(values)]} for n in found.tolist()
        ]
    return Groups(by, labels, rows, codes)


def column_of(answers: Answers, name: str) -> Names:
    return Names.of(answers.responses[column_for(name)])


def _tags(answers: Answers, items: Mapping[str, Item], responses: Counts) -> tuple[Counts, Names]:
    """Each row once for each of its tags, and those tags."""
    tags = [(at, tag) for at, id in enumerate(answers.items.names) for tag in set(items[id].tags)]
    tagged = pd.DataFrame(tags, columns=["item", "tag"]).astype({"item": int, "tag": "category"})
    rows = pd.DataFrame({"item": answers.items.codes[responses], "row": np.arange(len(responses))})
    both = rows.merge(tagged, how="left")
    return both["row"].to_numpy(np.int64), Names.of(both["tag"])


def naturally(name: str) -> list[str | int]:
    """
    >>> sorted(["70b", "Base", "8b", "a"], key=naturally)
    ['8b', '70b', 'a', 'Base']
    """
    pieces = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


POOLED = (STRICT, LENIENT)


@dataclass(frozen=True)
class OneFigure:
    """What a table or a comparison is of. `condition` is the one that all the rows are from.

    `calls` says what leads: "each" of the `readings` that do not stand `apart`, or the "average".
    """

    measure: Measure
    by: tuple[str, ...]
    condition: str | None
    readings: tuple[str, ...]
    calls: str
    apart: tuple[str, ...]
    notes: list[str]
