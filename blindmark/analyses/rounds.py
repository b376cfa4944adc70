"""A study that goes on: what was read in each round, what was reused, and how readers drifted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import Readers, reader_name
from blindmark.db.frames import read_repeats
from blindmark.db.reuse import marks_given
from blindmark.db.rounds import models_by_round, round_of, rounds_of, still_read, unread_round
from blindmark.report.document import Section, percent, section, table
from blindmark.report.wording import gap_unit_of, not_applicable
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import Gap
from blindmark.study.figures import measure_of
from blindmark.text import count, some

UNREAD_CHANGES = "unread-changes"


@dataclass(frozen=True)
class Stint:
    """One reader in one round. Of the round's rows they gave `marks`, and others were `reused`.

    `agreement` is the share of their `repeats` that got the same mark as before. `drift` is the
    main figure on those, less what it was, with its `interval`.
    """

    marks: int
    reused: int
    repeats: int
    agreement: float | None
    drift: float | None
    interval: Ends | None


@dataclass(frozen=True)
class RoundRead:
    """`models` counts each one's responses. One that is not `finished` is in no figure."""

    round: int
    finished: bool
    measure: Measure
    models: dict[str, int]
    readers: dict[str, Stint]


class Timeline:
    """When each response came, when each mark was given, and what was said again."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self.answers = inquiry, inquiry.answers
        self.rounds = rounds_of(inquiry.store)

    def _rounds(self, table: str, pks: Iterable[int]) -> Counts:
        return np.array([round_of(self.rounds, table, pk) for pk in pks], np.int64)

    @cached_property
    def of_responses(self) -> Counts:
        return self._rounds("attempts", self.answers.responses.index)

    def of_model(self, name: str) -> int:
        """The round in which it first answered."""
        return int(self.of_responses[self.answers.responses["model"] == name].min())

    @cached_property
    def marks(self) -> pd.DataFrame:
        """For each that stands: subject, reader, its row's round, when it was given, if reused."""
        store, serials = self._inquiry.store, self.answers.subjects.index
        rows = [
            (serial, reader, *about)
            for reader in store.study.readers
            for serial, about in marks_given(store, reader).items()
        ]
        found = pd.DataFrame(rows, columns=["subject", "reader", "round", "given", "reused"])
        found = found.assign(
            subject=serials.get_indexer(pd.Index(found["subject"])),
            round=self._rounds("attempts", found["round"]),
            given=self._rounds("marks", found["given"]),
        )
        return found[found["subject"] >= 0]

    @cached_property
    def repeats(self) -> dict[int, Answers]:
        """By round, the answers with each reader's repeats in place of their marks."""
        seen, answers, found = self._inquiry.seen, self.answers, {}
        for each in self.rounds[1:]:
            verdicts, given = read_repeats(seen, answers.subjects, each.number)
            found[each.number] = replace(answers, verdicts=verdicts, given=given)
        return found

    def drift(self, measure: Measure, readers: Iterable[str], rounds: Iterable[int]) -> Gap:
        """What these readers' repeats in these rounds gave, less their first marks."""
        answers, first = self.answers, self.answers.values(measure)
        again = [self.repeats[each].values(measure) for each in rounds]
        moves: list[Floats] = [each.of(r) - first.of(r) for r in readers for each in again]
        sides = answers.overall(measure)
        moved = np.concatenate([np.zeros(0), *(each[sides] for each in moves)])
        questions = np.tile(answers.questions[sides], len(moves))
        return answers.estimator.gap(moved, questions, measure.reach)

    def stint(self, measure: Measure, reader: str, round: int) -> Stint:
        own = self.marks[(self.marks["reader"] == reader) & (self.marks["round"] == round)]
        reused = int(own["reused"].sum())
        if round == 1:
            return Stint(len(own), 0, 0, None, None, None)
        again = self.repeats[round].marks
        both = again[again["reader"] == reader].merge(self.answers.marks, on=["subject", "reader"])
        same = both["mark_x"].astype("str") == both["mark_y"].astype("str")
        answers, drift = self.answers, self.drift(measure, [reader], [round])
        if (main := answers.rubric.main).unit:  # there is more to agree on than the row's mark
            then, now = (
                each.given_by(reader, answers.part, main)[both["subject"].to_numpy()]
                for each in (answers, self.repeats[round])
            )
            units = (zip(*map(main.units, two), strict=True) for two in zip(then, now, strict=True))
            same = pd.Series([a == b for row in units for a, b in row])
        agreement = float(same.mean()) if len(same) else None
        return Stint(len(own) - reused, reused, len(both), agreement, drift.mean, drift.interval)

    def unread_changes(self) -> Iterator[tuple[list[str], int]]:
        """Readers who reuse marks in the last round, and left so many rows of their questions."""
        answers, last = self.answers, self.rounds[-1].number
        a, b = (answers.subjects[side].to_numpy() for side in "ab")
        rounds = np.append(self.of_responses, 0)
        questions, is_new = answers.items.codes[a], np.maximum(rounds[a], rounds[b]) == last
        alone = ([reader] for reader in answers.study.readers if reader not in answers.members)
        for team in (answers.members, *alone):
            marks = self.marks[self.marks["reader"].isin(team)]
            read = np.isin(np.arange(len(a)), marks["subject"])
            left = is_new & ~read & np.isin(questions, questions[read & ~is_new])
            if left.any() and marks["reused"][marks["round"] == last].any():
                yield team, int(left.sum())


@dataclass(frozen=True, repr=False, kw_only=True)
class Rounds(Readers):
    """`rounds` is empty for a study that has had only one."""

    rounds: list[RoundRead]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        timeline, unread = Timeline(inquiry), unread_round(inquiry.store)
        if len(timeline.rounds) == 1:
            return {"rounds": []}
        measure, found = measure_of(inquiry.study, inquiry.answers.part), []
        for number, models in models_by_round(inquiry.store).items():
            readers = () if number == unread else inquiry.study.readers
            stints = {reader: timeline.stint(measure, reader, number) for reader in readers}
            found.append(RoundRead(number, number != unread, measure, models, stints))
        return {"rounds": found}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if self.rounds and not self.rounds[-1].finished:
            yield Limit("round-being-read", still_read(self.rounds[-1].round), serious=True)
        elif self.rounds:
            for team, rows in Timeline(inquiry).unread_changes():
                text = (
                    f"In round {len(self.rounds)}, {some(team)} left {count(rows, 'changed row')} "
                    "unmarked. Their marks on unchanged rows are reused, which hides a change."
                )
                yield Limit(UNREAD_CHANGES, text, serious=True)


def rounds(results: Rounds) -> Section:
    if not results.rounds:
        return not_applicable("rounds", "Rounds", "no response has come since the first look")
    unit = gap_unit_of(results.rounds[0].measure)
    rows = (
        [
            *(each.round, some(list(each.models)), reader_name(results, reader)),
            *(it.marks, it.reused, it.repeats),
            *(percent(it.agreement), unit(it.drift), unit(it.interval)),
        ]
        for each in results.rounds
        for reader, it in each.readers.items()
    )
    columns = ["Round", "Models", "Reader", "Marked", "Reused", "Repeats", "Same", "Drift"]
    note = (
        "A reused mark was given in an earlier round, to the very same row. A repeat is a row that "
        f"was asked again: drift is the {results.rounds[0].measure.phrase} on those, less what it "
        "was. The first mark stands."
    )
    return section("rounds", "Rounds", table("rounds", "", [*columns, "95% interval"], rows, note))
