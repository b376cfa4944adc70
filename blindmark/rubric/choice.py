"""A choice of one mark."""

from collections.abc import Sequence

from blindmark.rubric.criterion import DIGITS, Criterion, Mark
from blindmark.rubric.measures import Measure


class Choice(Criterion):
    """One of some marks. Its figure is the share that are correct, if it calls any so."""

    kind, figure, finding = "choice", "right", "{value} were right"

    @classmethod
    def marks_from(cls, setting: Sequence[Mark]) -> tuple[Mark, ...]:
        if not 2 <= len(setting) <= len(DIGITS):
            raise ValueError("a rubric needs 2 to 10 marks, one for each digit key")
        return tuple(setting)

    @property
    def measure(self) -> Measure | None:
        counted = tuple(mark.name for mark in self.marks if mark.correct)
        return Measure(self.name, "rate", self.name, counted) if counted else None
