"""A preference between two responses."""

from collections.abc import Collection, Mapping, Sequence
from math import nan

from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.measures import WIN_RATE, Measure

LEFT, RIGHT, TIE = "left", "right", "tie"
# What each answer gives a pair's first response, once the shuffle of the sides is undone.
WON = {"a": 1.0, "b": 0.0, TIE: 0.5}
# Left and right are no answers in a file, since they differ from sheet to sheet.
_SPELLINGS = {
    **{f"{stem}{side}": side for stem in ("", "model_", "model ", "response_") for side in "ab"},
    **dict.fromkeys((TIE, "tie (bothbad)", "draw", "equal"), TIE),
}
_OTHER: dict[Value, Value] = {LEFT: RIGHT, RIGHT: LEFT, "a": "b", "b": "a"}


class Prefer(Criterion):
    """The better of two responses, or a tie. Its figure is a win rate, with a tie as half a win.

    A reader answers left or right, and the results have a and b.
    """

    kind, figure, responses = "choice", "win rate", 2

    def allows(self, value: object, brought: object = None) -> bool:
        return value in self.names() or value in WON

    @property
    def spellings(self) -> Mapping[str, str]:
        return _SPELLINGS

    @property
    def usage(self) -> str:
        return "MARK may be a model's name; a and b are the row's two responses."

    def in_words(self, value: Value) -> str:
        return f"prefers {value}" if value in ("a", "b") else str(value)

    def in_brief(self, value: Value) -> str:
        return str(value)

    def unshuffled(self, value: Value, swapped: bool) -> Value:
        if value not in (LEFT, RIGHT):
            return value
        return "a" if (value == LEFT) != swapped else "b"

    def mirrored(self, value: Value) -> Value:
        return _OTHER.get(value, value)

    @property
    def measure(self) -> Measure:
        return WIN_RATE

    @property
    def shares(self) -> tuple[str, ...]:
        return ()

    def value(self, measure: Measure, answer: Value) -> float:
        return WON[str(answer)] if measure == WIN_RATE else nan

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(WON)

    def category(self, answer: Value) -> str:
        return str(answer)

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return self.outcomes
