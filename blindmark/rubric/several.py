"""What the kinds share whose answer is any number of things, or none."""

from collections.abc import Mapping, Sequence
from math import nan

from blindmark.rubric.criterion import Criterion, Mark, Value
from blindmark.rubric.measures import Measure

NONE, SOME = "none", "some"


class Several(Criterion):
    """A row's mark is whether it has any, and each option's share is of the rows that have it."""

    @property
    def spellings(self) -> Mapping[str, str]:
        return {}

    def lines(self, value: Value) -> list[dict[str, object]]:
        return [{"mark": each} for each in value or [NONE]]

    def in_words(self, value: Value) -> str:
        return "; ".join(self.write(value).split("\n"))

    @property
    def briefs(self) -> Sequence[str]:
        return [self.in_brief(("",) * 10)]

    @property
    def summaries(self) -> tuple[Mark, ...]:
        return Mark(NONE), Mark(SOME)

    def summary(self, value: Value) -> str:
        return SOME if value else NONE

    @property
    def shares(self) -> tuple[str, ...]:
        return (*self.names(), NONE)

    def value(self, measure: Measure, answer: Value) -> float:
        if not (measure.marks and set(measure.marks) <= set(self.shares)):
            return nan
        return float(not set(measure.marks).isdisjoint(answer or [NONE]))
