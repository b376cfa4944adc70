"""A preference between two responses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import Any, NamedTuple, Self

from blindmark.rubric.criterion import Criterion, Mark, Value
from blindmark.rubric.measures import WIN_RATE, Measure, WinRate

LEFT, RIGHT, TIE = "left", "right", "tie"
# What each side's win gives a pair's first response, once the shuffle of the sides is undone.
WON = {"a": 1.0, "b": 0.0, TIE: 0.5}
# The word before a side for each grade, from the slightest, by how many there are.
_GRADES = {1: ("",), 2: ("", "much "), 3: ("slightly ", "", "much ")}
_STEMS = ("", "model_", "model ", "response_")
_TIES = (TIE, "tie (bothbad)", "draw", "equal")
_OTHER = {LEFT: RIGHT, RIGHT: LEFT, "a": "b", "b": "a"}


class Grades(NamedTuple):
    """`prefer` and `tie` in the study file."""

    each_way: int
    tie: bool


class Prefer(Criterion):
    """The better of two responses, perhaps by how much. Its figure is a win rate.

    A reader answers left or right, and the results have a and b. A win of any grade is one win.
    """

    kind, figure, responses = "preference", "win rate", 2

    @classmethod
    def written(cls, name: str, setting: Any, prompt: str, helps: Mapping[str, str]) -> Self:
        criterion = super().written(name, setting, prompt, helps)
        if isinstance(setting, Grades):
            return replace(criterion, prompt=prompt or "Which response is better on this?")
        return criterion

    @classmethod
    def marks_from(cls, setting: Grades | Sequence[Mark]) -> tuple[Mark, ...]:
        if not isinstance(setting, Grades):
            return tuple(setting)
        if setting.each_way not in _GRADES:
            raise ValueError("prefer is the number of grades each way: 1, 2 or 3")
        names = _in_order(_GRADES[setting.each_way], LEFT, RIGHT)
        return tuple(Mark(name) for name in names if setting.tie or name != TIE)

    @property
    def _grades(self) -> tuple[str, ...]:
        return _GRADES[len(self.marks) // 2]

    @property
    def widget(self) -> str:
        return "choice" if self.unnamed else "grades"

    def allows(self, value: object, brought: object = None) -> bool:
        return any(value in (name, self.unshuffled(name, False)) for name in self.names())

    @property
    def spellings(self) -> Mapping[str, str]:
        """Left and right are no answers in a file, since they differ from sheet to sheet."""
        found = dict.fromkeys(_TIES, TIE) | {
            f"{grade}{stem}{side}": grade + side
            for grade in self._grades
            for stem in _STEMS
            for side in "ab"
        }
        for number, name in enumerate(() if self.unnamed else self.outcomes, -len(self._grades)):
            found |= dict.fromkeys(
                (f"{number}", f"{number:+}", f"{number}".replace("-", "−")), name
            )
        return {spelling: name for spelling, name in found.items() if self.allows(name)}

    @property
    def usage(self) -> str:
        if self.unnamed:
            return "MARK may be a model's name; a and b are the row's two responses."
        most, given = len(self._grades), ", ".join(filter(self.allows, self.outcomes))
        return f"A file has {given}; or -{most} to {most}, below 0 for a."

    def in_words(self, value: Value) -> str:
        grade, side = _parts(value)
        if side not in ("a", "b"):
            return str(value)
        return f"{grade}prefers {side}"

    def in_brief(self, value: Value) -> str:
        return str(value)

    def unshuffled(self, value: Value, swapped: bool) -> Value:
        grade, side = _parts(value)
        if side not in (LEFT, RIGHT):
            return value
        return grade + ("a" if (side == LEFT) != swapped else "b")

    def mirrored(self, value: Value) -> Value:
        grade, side = _parts(value)
        return grade + _OTHER.get(side, side)

    def is_near(self, intended: Value, given: Value) -> bool:
        """The same side, by any grade."""
        return _parts(intended)[1] == _parts(given)[1]

    @property
    def measure(self) -> Measure:
        return WIN_RATE if self.unnamed else WinRate(self.name, criterion=self.name)

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        worth = "1 for a win of any grade, a half for a tie and 0 for a loss"
        return "One of several options.", "A relative estimate of quality.", worth

    @property
    def described(self) -> str:
        graded = "a graded preference, with a win of any grade as one"
        return graded if self.is_ordered else super().described

    @property
    def shares(self) -> tuple[str, ...]:
        return ()

    def value(self, measure: Measure, answer: Value) -> float:
        return WON[_parts(answer)[1]] if measure.head_to_head else nan

    @property
    def outcomes(self) -> tuple[str, ...]:
        """A tie keeps its place though it is not on offer, so that a and b stay two steps apart."""
        return tuple(WON) if self.unnamed else _in_order(self._grades, "a", "b")

    def category(self, answer: Value) -> str:
        return str(answer)

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return self.outcomes

    @property
    def is_ordered(self) -> bool:
        return len(self._grades) > 1


def _in_order(grades: Sequence[str], one: str, other: str) -> tuple[str, ...]:
    return (*(grade + one for grade in reversed(grades)), TIE, *(grade + other for grade in grades))


def _parts(answer: Value) -> tuple[str, str]:
    """Its grade and its side.

    >>> _parts("much left"), _parts("tie")
    (('much ', 'left'), ('', 'tie'))
    """
    grade, space, side = str(answer).rpartition(" ")
    return grade + space, side
