"""A scale of whole numbers."""

import re
from collections.abc import Sequence

from blindmark.files.tables.cells import label
from blindmark.rubric.criterion import MOST_KEYED, NO_OPTIONS, Criterion, Mark, Options, Value
from blindmark.rubric.measures import Measure
from blindmark.text import fold


class Scale(Criterion):
    """One whole number between two ends. Its figure is their mean."""

    kind, figure = "scale", "mean"
    finding = "the mean for “{name}” was {value}, on a scale of {ends}"

    @classmethod
    def marks_from(cls, setting: tuple[int, int]) -> tuple[Mark, ...]:
        lowest, highest = setting
        if not (1 <= highest - lowest <= 9 or 0 <= lowest < highest <= 100):
            raise ValueError(
                "a scale is [lowest, highest]: 2 to 10 numbers, or any stretch of 0 to 100"
            )
        return tuple(Mark(str(number)) for number in range(lowest, highest + 1))

    @property
    def ends(self) -> tuple[int, int]:
        return int(self.marks[0].name), int(self.marks[-1].name)

    @property
    def _is_slid(self) -> bool:
        return len(self.marks) >= MOST_KEYED and self.ends != (0, 10)

    @property
    def widget(self) -> str:
        return "slider" if self._is_slid else self.kind

    def options(self, brought: Options = NO_OPTIONS) -> tuple[Mark, ...]:
        """Of a slider, only its ends and the numbers that are explained."""
        if not self._is_slid:
            return self.marks
        lowest, *between, highest = self.marks
        return lowest, *(mark for mark in between if mark.help), highest

    def names(self, brought: Options = NO_OPTIONS) -> tuple[str, ...]:
        return tuple(mark.name for mark in self.marks)

    @property
    def keys(self) -> Sequence[str]:
        """A number has its own digit wherever it can.

        >>> [Scale.written("tone", ends, "", {}).keys for ends in ((0, 3), (-1, 1))]
        ['0123', '123']
        """
        if self._is_slid:
            return [mark.name for mark in self.options()]
        lowest, highest = self.ends
        if lowest < 0 or highest > 10:
            return super().keys
        return ("01234567890" if lowest else "0123456789x")[lowest : highest + 1]

    @property
    def wanted(self) -> str:  # type: ignore[override]
        return "a whole number from {} to {}".format(*self.ends) if self._is_slid else "one number"

    @property
    def usage(self) -> str:
        return "Use a whole number from {} to {}.".format(*self.ends)

    def read(self, text: str, brought: Options = NO_OPTIONS) -> Value:
        try:
            return super().read(re.sub(r"^\s*\+(?=\d)", "", text))
        except ValueError:
            cause = f'"{label(text)[:60]}" is not on the scale of "{self.name}"'
            raise ValueError(f"{cause}. {self.usage}") from None

    def from_reply(self, given: object, brought: Options = NO_OPTIONS) -> Value | None:
        if isinstance(given, str):
            given = re.sub(rf" ?(?:/|out of) ?{self.ends[1]}$", "", fold(given))
        return super().from_reply(given)

    def as_data(self, value: Value) -> object:
        return int(str(value))

    def is_near(self, intended: Value, given: Value) -> bool:
        """Within a step, or a tenth of a slider."""
        return abs(int(str(intended)) - int(str(given))) <= max(1, self.measure.reach // 10)

    @property
    def measure(self) -> Measure:
        return Measure(self.name, "mean", self.name, ends=self.ends)

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        put = "A slider, or a typed number." if self._is_slid else "One of the numbers."
        return put, "A direct estimate of quality.", "its number"

    @property
    def described(self) -> str:
        return "a scale from {} to {}".format(*self.ends)

    @property
    def why_uncounted(self) -> str:
        return "the scale is too long to count each number" if self.marks[MOST_KEYED:] else ""

    def value(self, measure: Measure, answer: Value) -> float:
        return float(str(answer)) if measure.kind == "mean" else super().value(measure, answer)

    @property
    def is_ordered(self) -> bool:
        return True
