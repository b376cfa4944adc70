"""A scale of whole numbers."""

import re

from blindmark.files.tables.cells import label
from blindmark.rubric.criterion import NO_OPTIONS, Criterion, Mark, Options, Value
from blindmark.rubric.measures import Measure
from blindmark.text import fold


class Scale(Criterion):
    """One whole number between two ends. Its figure is their mean."""

    kind, figure, wanted = "scale", "mean", "one number"

    @classmethod
    def marks_from(cls, setting: tuple[int, int]) -> tuple[Mark, ...]:
        lowest, highest = setting
        if not (1 <= highest - lowest <= 9 or setting == (0, 10)):
            raise ValueError(
                "a scale is [lowest, highest], with a key for each number: "
                "2 to 10 numbers, or [0, 10]"
            )
        return tuple(Mark(str(number)) for number in range(lowest, highest + 1))

    @property
    def ends(self) -> tuple[int, int]:
        return int(self.marks[0].name), int(self.marks[-1].name)

    @property
    def keys(self) -> str:
        """A number has its own digit wherever it can.

        >>> [Scale.written("tone", ends, "", {}).keys for ends in ((0, 3), (-1, 1))]
        ['0123', '123']
        """
        lowest, highest = self.ends
        if lowest < 0 or highest > 10:
            return super().keys
        return ("01234567890" if lowest else "0123456789x")[lowest : highest + 1]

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
        return abs(int(str(intended)) - int(str(given))) <= 1

    @property
    def measure(self) -> Measure:
        return Measure(self.name, "mean", self.name, ends=self.ends)

    def value(self, measure: Measure, answer: Value) -> float:
        return float(str(answer)) if measure.kind == "mean" else super().value(measure, answer)

    @property
    def is_ordered(self) -> bool:
        return True
