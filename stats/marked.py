"""Who was asked what, and who marked it.

A *side* is a response as it is scored. Each response is a side by itself, and each pair that was
read side by side adds two more: its a, and its b.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blindmark.errors import BadInput, suggest
from blindmark.rubric.rubric import Rubric
from blindmark.stats.agreement import CROWD, Marks
from blindmark.stats.arrays import Counts, Mask, Names, mask
from blindmark.stats.figures import AVERAGE, EACH
from blindmark.study.settings import Study

_SAME_ROWS = 0.9
NO_ROWS = np.zeros(0, np.int64)


class Sides(NamedTuple):
    """Each side's response, the one that it met, and its subject: their places, or -1."""

    response: Counts
    rival: Counts
    subject: Counts


@dataclass(frozen=True)
class Paired:
    """The two conditions compared. A gap is the first one's accuracy less the second's."""

    first: str
    second: str
    first_has_options: bool
    second_has_options: bool


@dataclass(frozen=True, eq=False)
class Marked:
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

    @cached_property
    def _parts(self) -> Names:
        return Names.of(self.responses["part"])

    def in_part(self, part: str) -> Mask:
        return self._parts.among([part])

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
            return NO_ROWS, NO_ROWS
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

    @cached_property
    def _marks(self) -> tuple[Counts, Names, Names]:
        """Their subjects, readers and marks."""
        marks = self.marks
        return (
            marks["subject"].to_numpy(np.int64),
            Names.of(marks["reader"]),
            Names.of(marks["mark"]),
        )

    def lines(self, names: Sequence[str], readers: Collection[str] | None = None) -> Marks:
        """Those as numbers. A mark that is not among `names` is -1."""
        subjects, by, marks = self._marks
        own = slice(None) if readers is None else by.among(readers)
        numbers = np.array([names.index(m) if m in names else -1 for m in marks.names], np.int64)
        return Marks(subjects[own], by.codes[own], numbers[marks.codes[own]])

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

    def marks_by(self, reader: str, rows: Mask | bool = True) -> Names:
        """The mark of each response, if it is among these `rows`."""
        names, codes = self._marks[2].names, np.full(len(self.subjects), -1)
        own = self.lines(names, [reader])
        codes[own.row] = own.mark
        return Names(np.where(rows, self.of_responses(codes, -1), -1), names)

    def shown_first(self, reader: str) -> Mask:
        """The sides that were on the left, in the pairs that were shuffled for this reader."""
        own = self.marks[(self.marks["reader"] == reader) & self.marks["turned"].notna()]
        first, last = (each[own["subject"].to_numpy()] for each in self._sides_of)
        shown = np.zeros(len(self.questions), np.bool_)
        shown[np.where(mask(own["turned"]), last, first)] = True
        return shown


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
