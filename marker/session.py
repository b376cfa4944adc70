"""Where a reader is on their sheet, and what each of their actions saves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from blindmark.marker.widgets import Draft, widget_of
from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Row, Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.text import now

_ENOUGH_TO_TELL_PACE = 3
_A_BREAK_SECONDS = 300


class Session:
    """A sitting at a sheet. Every change is saved first: if that raises, nothing has moved.

    The position after the last row is the closing page, where `row` is None. `step` is the place
    of the criterion, or the part of one, that the digits answer, and `draft` what has been typed
    for it.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._replaced: list[tuple[int, int, Value | None]] = []
        self.position = self.step = 0
        self._drafted: tuple[int, int, Draft] = (0, 0, "")
        self._load(sheet.bookmark or self._next_unmarked(0))
        # Ticks are saved as they are set, so a sitting may have ended in the middle of them.
        for last in self._answered[-1:]:
            if self.entry.seconds is None and widget_of(self.criteria[last]).gathers:
                self.step = last

    def _load(self, position: int) -> None:
        self.total = len(self.sheet)
        self.unmarked = self.sheet.unmarked
        position = min(position, self.total + 1)
        moved, self.position = position != self.position, position
        if moved:
            self.row: Row | None = self.sheet.row(position) if position <= self.total else None
        self.entry = self.sheet.entry(self.row.token) if self.row else Verdict("")
        if moved:
            self.step = next(iter(self._waiting), 0)

    @property
    def rubric(self) -> Rubric:
        assert self.row
        return self.sheet.rubrics[self.row.part]

    @property
    def criteria(self) -> Sequence[Criterion]:
        return self.rubric.steps(self.row.options) if self.row else ()

    @property
    def _answered(self) -> list[int]:
        return _answered(self.criteria, self.entry)

    @property
    def _waiting(self) -> list[int]:
        return sorted({*range(len(self.criteria))} - {*self._answered})

    @property
    def gathering(self) -> bool:
        return bool(self.row and widget_of(self.criteria[self.step]).gathers)

    @property
    def typing(self) -> bool:
        return bool(self.row and widget_of(self.criteria[self.step]).is_typed)

    @property
    def draft(self) -> Draft:
        return self._drafted[2] if self._drafted[:2] == (self.position, self.step) else ""

    @draft.setter
    def draft(self, draft: Draft) -> None:
        self._drafted = self.position, self.step, draft

    def _next_unmarked(self, after: int) -> int:
        return self.sheet.next_unmarked(after) or len(self.sheet) + 1

    def go(self, position: int, *entries: Verdict) -> None:
        position = max(1, min(position, self.total + 1))
        self.sheet.save_place(position, *entries)
        self._load(position)

    def skip(self) -> None:
        self.go(self._next_unmarked(self.position))

    def answer(self, value: Value, seconds: float, *, stay: bool = False) -> None:
        """Answer this criterion, and move to the next, or to the next row that has no mark."""
        here, step, before = self.position, self.step, self.entry
        entry = _giving(before, self.rubric, self.criteria[step], value)
        last = step + 1 == len(self.criteria)
        onward = self._next_unmarked(here) if last and entry.mark and not stay else None
        undoing = self._undoing()
        there = self.total + 1 if onward == here else onward or here
        self.go(there, _changed(entry, seconds=seconds))
        self._replaced += undoing
        self.draft = ""
        if not onward:
            self.step = next(iter(self._waiting), 0) if last else step + 1

    def tick(self, criterion: Criterion, name: str) -> None:
        assert self.row
        undoing = self._undoing() if criterion.required else []
        value = widget_of(criterion).pressed(
            criterion, self.entry.answers.get(criterion.name), name, self.row
        )
        self.go(self.position, _changed(self.entry.answered(self.rubric, {criterion.name: value})))
        self._replaced += undoing

    def highlight(self, value: Value) -> None:
        """Change this criterion's highlights. With none left, the row is not yet called clean."""
        name = self.criteria[self.step].name
        undoing = (self.position, self.step, self.entry.answers.get(name))
        self.go(self.position, _changed(self.entry.answered(self.rubric, {name: value or None})))
        self._replaced.append(undoing)

    def _undoing(self) -> list[tuple[int, int, Value | None]]:
        """What would take back the coming change. A run of ticks is one answer."""
        place = (self.position, self.step)
        if self.gathering and self._replaced and self._replaced[-1][:2] == place:
            return []
        return [(*place, self.criteria[self.step].given(self.entry.answers))]

    def undo(self) -> str | None:
        """Take back the newest answer, from this sitting or an earlier one, and say it."""
        if typed := str(self.draft):
            self.draft = ""
            return typed
        newest = self._replaced[-1] if self._replaced else (self.sheet.last_marked(), None, None)
        position, step, before = newest
        if position is None:
            return None
        row = self.sheet.row(position)
        entry, rubric = self.sheet.entry(row.token), self.sheet.rubrics[row.part]
        steps = rubric.steps(row.options)
        if step is None:
            step = max(_answered(steps, entry), default=0)
        self.go(position, _changed(_giving(entry, rubric, steps[step], before)))
        del self._replaced[-1:]
        self.step = step
        undone = steps[step].given(entry.answers)
        if widget_of(steps[step]).selects:
            return "the last change"
        return None if undone is None else steps[step].in_words(undone)

    def flag(self) -> None:
        self.go(self.position, _changed(self.entry, flagged=not self.entry.flagged))

    def note(self, text: str) -> None:
        self.go(self.position, _changed(self.entry, note=text or None))

    @property
    def seconds_left(self) -> float | None:
        """At the reader's recent pace, breaks aside. None until there is a pace."""
        pace = [seconds for seconds in self.sheet.pace() if seconds < _A_BREAK_SECONDS]
        if len(pace) < _ENOUGH_TO_TELL_PACE:
            return None
        return sum(pace) / len(pace) * self.unmarked


def _answered(steps: Sequence[Criterion], entry: Verdict) -> list[int]:
    return [at for at, each in enumerate(steps) if each.given(entry.answers) is not None]


def _giving(entry: Verdict, rubric: Rubric, step: Criterion, value: Value | None) -> Verdict:
    return entry.answered(rubric, {step.name: step.giving(entry.answers, value)})


def _changed(entry: Verdict, **changes: Any) -> Verdict:
    return replace(replace(entry, at=now(), seconds=None, judge=None, detail=None), **changes)
