"""One long table of answers, and the value that each has for a measure."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.agreement import Agreement, Marks, agreement_among
from blindmark.stats.arrays import Counts, Floats, Names, mask
from blindmark.stats.coefficients import costs_of
from blindmark.stats.estimates import Estimator
from blindmark.stats.figures import AVERAGE, EACH, Basis, Given, Measured
from blindmark.stats.marked import NO_ROWS, Marked
from blindmark.stats.readership import Peer, peers
from blindmark.stats.units import agreement_on_units, in_units
from blindmark.study.figures import CHOSEN

STRICT, LENIENT = "strict", "lenient"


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


class Answers(Marked):
    """With what each answer is worth, and how far the readers agree."""

    @cached_property
    def basis(self) -> Basis:
        """Of the readers' own readings."""
        if (measure := self.rubric.main.measure) and measure.no_overall:
            return self.measured(measure, self.main_sides).basis
        times = self.times_marked(self.marking)[mask(self.subjects["part"] == self.part)]
        return Basis.of(int((times == max(1, len(self.marking))).sum()), int((times > 0).sum()))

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
        return self._said.get((part, criterion.name), (Marks(NO_ROWS, NO_ROWS, NO_ROWS), []))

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

    def overall(self, measure: Measure) -> Counts:
        """The sides of a figure over all models. Of a win rate, which must be a half, none."""
        return self.main_sides[: 0 if measure.no_overall else None]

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
        columns = [(NO_ROWS, NO_ROWS, np.zeros(0))]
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

    def worth_testing(self, measured: Measured) -> Measured:
        """In brief, where the average leads, no reader's own interval or test is shown or used."""
        if self.in_brief and self.calls == AVERAGE and not self.study.headline:
            return replace(measured, readings=measured.averaged.readings, apart=())
        return measured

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
