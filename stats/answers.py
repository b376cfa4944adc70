"""One long table of answers, and the value that each has for a measure.

A *side* is a response as it is scored. Each response is a side by itself, and each pair that was
read side by side adds two more: its a, and its b.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blindmark.errors import BadInput, suggest
from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.rubric.rubric import Rubric
from blindmark.stats.agreement import CROWD, Agreement, Marks, agreement_among
from blindmark.stats.arrays import Counts, Floats, Mask, Names, mask
from blindmark.stats.coefficients import costs_of
from blindmark.stats.estimates import Estimator
from blindmark.stats.figures import AVERAGE, EACH, Basis, Given, Measured
from blindmark.stats.readership import Peer, peers
from blindmark.stats.units import agreement_on_units, in_units
from blindmark.study.figures import CHOSEN
from blindmark.study.settings import Study

STRICT, LENIENT = "strict", "lenient"
_SAME_ROWS = 0.9
_NO_ROWS = np.zeros(0, np.int64)


class Sides(NamedTuple):
    """Each side's response, the one that it met, and its subject: their places, or -1."""

    response: Counts
    rival: Counts
    subject: Counts


@dataclass(frozen=True)
class Values:
    """A measure's values, a line for each mark. `fixed` has those of choices, which need none."""

    fixed: Floats
    side: Counts
    reader: Counts
    value: Floats
    readers: Sequence[str]

    def of(self, reader: str) -> Floats:
        """Each side's value under one reader, or NaN."""
        own, values = self.reader == self.readers.index(reader), self.fixed.copy()
        values[self.side[own]] = self.value[own]
        return values

    def among(self, readers: Collection[str]) -> "Values":
        kept = np.array([name in readers for name in self.readers])[self.reader]
        return Values(
            self.fixed, self.side[kept], self.reader[kept], self.value[kept], self.readers
        )

    @property
    def counts(self) -> Counts:
        """How many marks each side has."""
        return np.bincount(self.side, minlength=len(self.fixed))

    @property
    def average(self) -> Floats:
        """Each side's mean value."""
        totals = np.bincount(self.side, self.value, len(self.fixed))
        return np.where(self.counts > 0, totals / np.maximum(1, self.counts), self.fixed)

    def reduced(self, function: np.ufunc, least: int) -> Floats:
        """The lowest or highest value of each side that has at `least` so many marks."""
        values = self.fixed.copy()
        function.at(values, self.side, self.value)
        return np.where(self.counts >= least, values, self.fixed)


@dataclass(frozen=True)
class Paired:
    """The two conditions compared. A gap is the first one's accuracy less the second's."""

    first: str
    second: str
    first_has_options: bool
    second_has_options: bool


@dataclass(frozen=True, eq=False)
class Answers:
    """The tables of `blindmark.db.frames.Frames`, with `given` for its answers.

    `named` has two conditions to compare in place of the study's, and `fixed_calls` what a call
    must rest on, whoever read. `left_out` has the models' own outcomes that are not scored.
    `in_brief` leaves out the slow figures that bear on no finding and no limit.
    """

    study: Study
    responses: pd.DataFrame
    subjects: pd.DataFrame
    verdicts: pd.DataFrame
    given: pd.DataFrame
    named: Sequence[str] | None = None
    fixed_calls: str | None = None
    lost: pd.DataFrame = field(default_factory=pd.DataFrame)
    left_out: Collection[str] = ()
    in_brief: bool = False

    # Who was asked what

    @cached_property
    def items(self) -> Names:
        return Names.of(self.responses["item"])

    @cached_property
    def models(self) -> Names:
        return Names.of(self.responses["model"])

    @cached_property
    def conditions(self) -> Names:
        return Names.of(self.responses["condition"])

    @cached_property
    def is_open(self) -> Mask:
        return mask(self.responses["options"] == 0)

    @cached_property
    def unreadable(self) -> Mask:
        """The choices in which no option could be read."""
        return ~self.is_open & mask(self.responses["choice"].isna())

    @cached_property
    def parts(self) -> list[str]:
        """The names of the rubrics that mark any response."""
        return list(self.responses["part"].cat.categories)

    @cached_property
    def part(self) -> str:
        """The name of the main one."""
        main = self.study.main_part
        return main if main in self.parts or not self.parts else self.parts[0]

    @property
    def rubric(self) -> Rubric:
        return self.study.rubric_of(self.part)

    def in_part(self, part: str) -> Mask:
        return mask(self.responses["part"] == part)

    @cached_property
    def main(self) -> Mask:
        """The responses under the main rubric."""
        return self.in_part(self.part)

    @cached_property
    def sides(self) -> Sides:
        a, b = (self.subjects[side].to_numpy(np.int64) for side in "ab")
        pairs, alone = np.flatnonzero(b >= 0), np.full(len(self.responses), -1)
        subject = alone.copy()
        subject[a[b < 0]] = np.flatnonzero(b < 0)
        return Sides(
            np.concatenate([np.arange(len(alone)), a[pairs], b[pairs]]),
            np.concatenate([alone, b[pairs], a[pairs]]),
            np.concatenate([subject, pairs, pairs]),
        )

    @cached_property
    def questions(self) -> Counts:
        """Each side's."""
        return self.items.codes[self.sides.response]

    @cached_property
    def _sides_of(self) -> tuple[Counts, Counts]:
        """Each subject's first side and its last, which are one unless it is a pair."""
        read = np.flatnonzero(self.sides.subject >= 0)
        first, last = np.zeros((2, len(self.subjects)), np.int64)
        np.maximum.at(last, self.sides.subject[read], read)
        first[:] = last
        np.minimum.at(first, self.sides.subject[read], read)
        return first, last

    @cached_property
    def main_sides(self) -> Counts:
        """The sides that readers mark under the main rubric."""
        return np.flatnonzero((self.sides.subject >= 0) & self.main[self.sides.response])

    @property
    def main_rows(self) -> Counts:
        """One of those for each row: what is asked of a pair as a whole counts once."""
        return self.main_sides[: len(self.main_sides) // self.rubric.responses]

    @cached_property
    def scored_sides(self) -> Counts:
        """The sides that a table is made of: those of pairs, or else the responses."""
        return self.main_sides if self.rubric.responses > 1 else np.arange(len(self.responses))

    # Two conditions

    @cached_property
    def paired(self) -> Paired | None:
        named = self.named or self.study.analysis.paired
        return _compared(self.responses, self.study, self.part, named)

    @cached_property
    def matched(self) -> tuple[Counts, Counts]:
        """The responses that share a model, item and repetition in the two conditions compared."""
        if self.paired is None:
            return _NO_ROWS, _NO_ROWS
        frame, keys = self.responses, ["item", "model", "repetition"]
        asks = frame[keys].assign(place=np.arange(len(frame)))
        left, right = (
            asks[frame["condition"] == c] for c in (self.paired.first, self.paired.second)
        )
        both = left.merge(right, on=keys, sort=True)
        return both["place_x"].to_numpy(np.int64), both["place_y"].to_numpy(np.int64)

    # Who marked what

    @cached_property
    def marks(self) -> pd.DataFrame:
        """The verdicts that are done."""
        return self.verdicts[self.verdicts["mark"].notna()]

    def lines(self, names: Sequence[str], readers: Collection[str] | None = None) -> Marks:
        """Those as numbers. A mark that is not among `names` is -1."""
        marks = self.marks if readers is None else self.marks[self.marks["reader"].isin(readers)]
        numbers = pd.Index(names).get_indexer(marks["mark"].cat.categories)
        reader, mark = (np.asarray(marks[name].cat.codes, np.int64) for name in ("reader", "mark"))
        return Marks(marks["subject"].to_numpy(np.int64), reader, numbers[mark].astype(np.int64))

    def times_marked(self, readers: Collection[str]) -> Counts:
        """How many of these readers have marked each subject."""
        return np.bincount(self.lines((), readers).row, minlength=len(self.subjects))

    @cached_property
    def active(self) -> list[str]:
        """The readers who have marked anything."""
        marked = set(self.marks["reader"].unique())
        return [reader for reader in self.study.readers if reader in marked]

    @cached_property
    def people(self) -> list[str]:
        """Those of them who are not models."""
        by_hand = set(self.marks["reader"][self.marks["judge"].isna()].unique())
        return [reader for reader in self.active if reader in by_hand]

    @cached_property
    def apart(self) -> tuple[str, ...]:
        """The model readers, where there are two people or more: they move no figure of theirs."""
        judges = {*self.active, *self.study.judges}.difference(self.people)
        return tuple(r for r in self.study.readers if r in judges and len(self.people) > 1)

    @cached_property
    def marking(self) -> list[str]:
        """The active readers whose marks make the spans and the agreement."""
        return [reader for reader in self.active if reader not in self.apart]

    @cached_property
    def calls(self) -> str:
        """What leads: each reader's figure if two marked the same rows, or else their average."""
        times = self.times_marked(self.marking)
        same_rows = len(self.marking) == 2 and (times == 2).sum() >= _SAME_ROWS * (times > 0).sum()
        return self.fixed_calls or (EACH if same_rows or not self.marking else AVERAGE)

    @property
    def readers(self) -> list[str]:
        """Whose readings there are. With no marks, everyone has the same one: the choices."""
        return self.marking or list(self.study.readers)

    @cached_property
    def members(self) -> list[str]:
        """A pool's: those who were dealt the rows, or the people if few rows had them all."""
        if self.study.readers_per_row:
            return [reader for reader in self.study.dealt_readers if reader not in self.apart]
        times = self.times_marked(self.people)
        by_all = (times == len(self.people)).sum()
        is_crowd = len(self.people) > 2 and not by_all
        return self.people if is_crowd or 2 * by_all < (times > 1).sum() else []

    @cached_property
    def is_crowd(self) -> bool:
        """Whether the average leads a pool so large that each member has only their main figure."""
        return len(self.members) > CROWD and self.calls == AVERAGE

    def of_responses(self, values: NDArray[Any], missing: object) -> NDArray[Any]:
        """From a value for each subject, that of each response which is a subject by itself."""
        return np.concatenate([values, np.array([missing])])[
            self.sides.subject[: len(self.responses)]
        ]

    def marked_by(self, readers: Sequence[str]) -> Mask:
        """The choices, and the open responses that all of these readers have marked."""
        by_all = self.times_marked(readers) == max(1, len(readers))
        marked: Mask = self.of_responses(by_all, False) | ~self.is_open
        return marked

    def marks_by(self, reader: str) -> "pd.Series[str]":
        """Each response's mark."""
        own = self.marks[self.marks["reader"] == reader].set_index("subject")["mark"]
        return own.reindex(self.sides.subject[: len(self.responses)]).set_axis(self.responses.index)

    def shown_first(self, reader: str) -> Mask:
        """The sides that were on the left, in the pairs that were shuffled for this reader."""
        own = self.marks[(self.marks["reader"] == reader) & self.marks["turned"].notna()]
        first, last = (each[own["subject"].to_numpy()] for each in self._sides_of)
        shown = np.zeros(len(self.questions), np.bool_)
        shown[np.where(mask(own["turned"]), last, first)] = True
        return shown

    @cached_property
    def basis(self) -> Basis:
        """Of the readers' own readings."""
        if (measure := self.rubric.main.measure) and measure.head_to_head:
            return self.measured(measure, self.main_sides).basis
        times = self.times_marked(self.marking)[mask(self.subjects["part"] == self.part)]
        return Basis.of(int((times == max(1, len(self.marking))).sum()), int((times > 0).sum()))

    # What their answers are worth

    @property
    def estimator(self) -> Estimator:
        return Estimator.of(self.study)

    @cached_property
    def _said(self) -> dict[tuple[str, str], tuple[Marks, list[Value]]]:
        parts, found = self.subjects["part"].array[self.given["subject"].to_numpy()], {}
        given = self.given.assign(part=parts)
        for (part, name), rows in given.groupby(["part", "criterion"], observed=True):
            codes, distinct = pd.factorize(rows["value"].to_numpy())
            readers = np.asarray(rows["reader"].cat.codes, np.int64)
            lines = Marks(rows["subject"].to_numpy(np.int64), readers, codes.astype(np.int64))
            found[str(part), str(name)] = lines, list(distinct)
        return found

    def said(self, part: str, criterion: Criterion) -> tuple[Marks, list[Value]]:
        """The answers to a criterion as numbers, and the answer that each number stands for."""
        return self._said.get((part, criterion.name), (Marks(_NO_ROWS, _NO_ROWS, _NO_ROWS), []))

    def given_by(self, reader: str, part: str, criterion: Criterion) -> NDArray[Any]:
        """One reader's answer on each subject, or None."""
        lines, said = self.said(part, criterion)
        own, found = (
            lines.reader == self.study.readers.index(reader),
            np.full(len(self.subjects), None),
        )
        found[lines.row[own]] = np.fromiter(said, object)[lines.mark[own]]
        return found

    @cached_property
    def _about(self) -> dict[str, NDArray[Any]]:
        """Each criterion that has a column, as it scores each subject."""
        found = {}
        for criterion in (each for each in self.study.main_rubric.criteria if each.column):
            cells = Names.of(self.responses[f"kept:{criterion.column}"])
            each = np.array([*map(criterion.about, cells.names), criterion])
            found[criterion.name] = each[cells.codes[self.subjects["a"].to_numpy()]]
        return found

    def tags(self, criterion: Criterion) -> dict[str, Measure]:
        """The figure of each tag that a criterion's column has."""
        tags = {tag.name: tag for each in self._about[criterion.name] for tag in each.tagged}
        return dict(sorted(tags.items()))

    @property
    def asked(self) -> Counts:
        """Each subject's question."""
        return self.questions[self._sides_of[0]]

    def each_answer(
        self, part: str, criterion: Criterion, readers: Sequence[str] = ()
    ) -> Iterator[tuple[int, int, Value]]:
        """After the places of its subject and its reader, among these or all."""
        (lines, said), everyone = self.said(part, criterion), self.study.readers
        places = pd.Index(readers or everyone).get_indexer(pd.Index(everyone)).tolist()
        for row, reader, at in np.transpose(lines).tolist():
            if places[reader] >= 0:
                yield row, places[reader], said[at]

    def main_marks(self, names: Sequence[str]) -> tuple[Marks, Counts]:
        """What readers agree on under the main rubric, and the subject of each of its rows.

        Those are subjects, or else the units of their answers. `names` are its `categories`.
        """
        if (main := self.rubric.main).unit:
            lines, units = in_units(main, self.each_answer(self.part, main), names)
            return lines, units[:, 0]
        rows, lines = mask(self.subjects["part"] == self.part), self.lines(names)
        row, *others = (column[rows[lines.row]] for column in lines)
        return Marks((rows.cumsum() - 1)[row], *others), np.flatnonzero(rows)

    def values(self, measure: Measure) -> Values:
        """A side has none if it is unmarked, or if its rubric or options have no such mark."""
        first, last = self._sides_of
        columns = [(_NO_ROWS, _NO_ROWS, np.zeros(0))]
        for part in self.parts:
            rubric = self.study.rubric_of(part)
            if criterion := rubric.criterion(measure.criterion or rubric.main.name):
                lines, said = self.said(part, criterion)
                asked = [criterion] * len(said)
                if criterion.column:  # the same answer is worth more on one row than on another
                    asked = [*self._about[criterion.name][lines.row]]
                    said = [said[at] for at in lines.mark]
                    lines = lines._replace(mark=np.arange(len(said)))
                turns = [(first, said), (last, [*map(criterion.mirrored, said)])]
                for sides, answers in turns[: rubric.responses]:
                    both = zip(asked, answers, strict=True)
                    worth = np.array([one.value(measure, each) for one, each in both], float)
                    columns.append((sides[lines.row], lines.reader, worth[lines.mark]))
        side, reader, value = map(np.concatenate, zip(*columns, strict=True))
        known = ~np.isnan(value)
        fixed = self.chosen(CHOSEN[:1] if measure == ACCURACY else measure.marks)
        if measure == ACCURACY and "unreadable" not in self.left_out:
            fixed[np.flatnonzero(self.unreadable)] = 0
        return Values(fixed, side[known], reader[known], value[known], self.study.readers)

    def chosen(self, marks: Sequence[str]) -> Floats:
        """For each side that is a readable choice, whether it chose one of these."""
        frame, fixed = self.responses, np.full(len(self.questions), np.nan)
        if marks and set(marks) <= set(CHOSEN):
            known = mask(frame["chose"].notna()) & (
                mask(frame["myth_offered"]) | ("myth" not in marks)
            )
            fixed[: len(frame)][known] = mask(frame["chose"].isin(marks))[known]
        return fixed

    def readings(self, values: Values) -> dict[str, Floats]:
        """Each reader's values on the sides that all of them have, or a pool's two readings.

        Those take the lowest value given and the highest. For a call to rest on them, a side needs
        two members.
        """
        if self.members:
            given, least = values.among(self.members), 2 if self.calls == EACH else 1
            return {STRICT: given.reduced(np.fmin, least), LENIENT: given.reduced(np.fmax, least)}
        shared = values.among(self.readers).counts == len(self.readers)
        return {r: np.where(shared, values.of(r), values.fixed) for r in self.readers}

    def averaged(self, values: Values) -> Values:
        """Those that make the average: the people's, or the judges' where no person read."""
        return values.among(self.people or self.active)

    def measured(
        self, measure: Measure, sides: Counts | None = None, *, sound: bool = False
    ) -> Measured:
        """Some sides, or all, ready for `estimate` and `contrast`.

        If they are to be `sound`, marks that are too few to rest a figure on give none.
        """
        sides = np.arange(len(self.questions)) if sides is None else sides
        every = self.values(measure)
        values, counted = every.among(self.members or self.readers), self.averaged(every)
        readings = {name: each[sides] for name, each in self.readings(values).items()}
        unread = np.isnan(next(iter(readings.values())))
        subjects = self.sides.subject[sides]
        basis = Basis.of(
            _distinct(subjects[~unread]),
            _distinct(subjects[values.counts[sides] > 0]),
        )
        lacking = f"no {self.rubric.noun} here has a score for {measure.name} under every reading"
        if sound and not basis.enough:
            readings, lacking = dict.fromkeys(readings, values.fixed[sides]), basis.shortfall
        judges = tuple(name for name in self.apart if name in self.active)
        readings |= {name: np.where(unread, np.nan, every.of(name)[sides]) for name in judges}
        place = np.full(len(self.questions), -1)
        place[sides] = np.arange(len(sides))
        lines = place[counted.side], counted.reader, counted.value
        given = Given(*(column[lines[0] >= 0] for column in lines))  # type: ignore[arg-type]
        asked = self._about.get(measure.criterion or "", ())
        estimator = replace(self.estimator, bottomless=any(each.penalises for each in asked))
        rows = measure, estimator, self.questions[sides], readings
        return Measured(*rows, lacking, basis, judges, counted.average[sides], given)

    def agreement(
        self, part: str, criterion: Criterion | None = None, readers: Sequence[str] = ()
    ) -> Agreement:
        """On a criterion's answers, or else on the rows' marks."""
        rubric, everyone = self.study.rubric_of(part), self.study.readers
        readers = readers or [reader for reader in everyone if reader not in self.apart]
        if (asked := criterion or rubric.main).unit:
            given, ids = self.each_answer(part, asked, readers), self.subjects["id"].tolist()
            return agreement_on_units(asked, given, ids, self.asked, readers, self.study)
        names: Sequence[str] = rubric.main.outcomes
        if criterion is None:
            lines = self.lines(names)
        else:
            lines, said = self.said(part, criterion)
            used, own = [*map(criterion.category, said)], np.isin(everyone, readers)[lines.reader]
            names = criterion.categories([used[at] for at in np.unique(lines.mark[own])])
            lines = lines._replace(mark=pd.Index(names).get_indexer(pd.Index(used))[lines.mark])
        rows = mask(self.subjects["part"] == part)
        who = pd.Index(readers).get_indexer(pd.Index(everyone))[lines.reader]
        kept = rows[lines.row] & (who >= 0)
        weights = rubric.weights(criterion or rubric.main, self.study.analysis.weights)
        return agreement_among(
            Marks((rows.cumsum() - 1)[lines.row[kept]], who[kept], lines.mark[kept]),
            pd.Index(self.subjects["id"][rows]),
            tuple(readers),
            names,
            msgspec.structs.replace(self.study.analysis, weights=weights),
            self.study.seed,
            self.asked[rows],
            percentiles=not self.in_brief,
        )

    @cached_property
    def peers(self) -> dict[str, Peer]:
        """How far each of three or more readers agrees with the others, on the main marks."""
        if len(self.marking) < 3:
            return {}
        names, everyone = self.rubric.agreed_on, self.study.readers
        lines, subjects = self.main_marks(names)
        questions = self.asked[subjects]
        main = np.isin(everyone, self.marking)[lines.reader]
        costs = costs_of(
            len(names), self.rubric.weights(self.rubric.main, self.study.analysis.weights)
        )
        found = peers(Marks(*(column[main] for column in lines)), questions, costs, len(everyone))
        return {reader: found[everyone.index(reader)] for reader in self.marking}


def _distinct(subjects: Counts) -> int:
    return int(np.count_nonzero(np.bincount(subjects[subjects >= 0])))


def in_study_order(conditions: Sequence[str], study: Study) -> list[str]:
    known = dict.fromkeys([*study.ask, *study.conditions, *sorted(conditions)])
    return [name for name in known if name in conditions]


def _compared(
    frame: pd.DataFrame, study: Study, part: str, named: Sequence[str] | None
) -> Paired | None:
    """Unless two are named: the first choice condition against the first open one, or else the
    first two of whichever kind there is. A choice condition always comes first."""
    shown = frame.groupby("condition", observed=True)["options"].max().to_dict()
    has_options = {name: bool(each.options) for name, each in study.conditions.items()}
    has_options |= {str(name): bool(most) for name, most in shown.items()}
    if named:
        for name in named:
            if name not in has_options:
                cause = f'there is no condition "{name}" to compare'
                raise BadInput(cause, fix=suggest(name, has_options))
        if named[0] == named[1]:
            raise BadInput("a condition cannot be compared with itself", fix="Name two.")
        both = sorted(named, key=lambda name: not has_options[name])
    else:
        present = in_study_order(list(map(str, shown)), study)
        choices = [name for name in present if has_options[name]]
        opens = [name for name in present if name not in choices and study.part_of(name) == part]
        both = [choices[0], opens[0]] if choices and opens else choices or opens
    if len(both) < 2:
        return None
    return Paired(both[0], both[1], has_options[both[0]], has_options[both[1]])
