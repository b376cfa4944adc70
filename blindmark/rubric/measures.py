"""What a figure measures."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from blindmark.text import capital

Weights = Literal["linear", "quadratic"]
Ends = tuple[float, float]
RATE: Ends = (0.0, 1.0)


@dataclass(frozen=True)
class Measure:
    """The share of rows that have one of `marks` for a `criterion`, or their mean on its scale.

    With no `criterion`, it is of the first one of whichever rubric marks the row.
    """

    name: str
    kind: Literal["rate", "mean"] = "rate"
    criterion: str | None = None
    marks: tuple[str, ...] = ()
    ends: Ends = RATE
    lower_is_better: bool = False

    # Whether what one side of a pair gains, the other loses. Then there is no overall value.
    head_to_head: ClassVar[bool] = False
    # What its `n` counts, and what a gap in it is.
    counted: ClassVar[str] = "answers"
    on_gaps: ClassVar[str] = (
        "Each gap is the first model less the second, on the questions that they share."
    )
    # What two models are compared on, and how a sentence on their gap begins.
    compared_on: ClassVar[str] = "their shared questions"
    gap_of_two: ClassVar[str] = "The gap{between}"
    # Why it has no value over all models, if it cannot have one.
    no_overall: ClassVar[str] = ""

    @property
    def phrase(self) -> str:
        if self.criterion is None:
            return self.name
        return f'mean "{self.name}"' if self.kind == "mean" else f'"{self.name}" rate'

    @property
    def title(self) -> str:
        if self.kind != "rate":
            return f"Mean “{self.name}”"
        return f"Rate of “{self.name}”" if self.criterion else capital(self.name)

    @property
    def gap_title(self) -> str:
        return f"Gap in {self.title[0].lower()}{self.title[1:]}"

    @property
    def higher_is_better(self) -> bool:
        """More of a mark or a tick may be better or worse."""
        return self == ACCURACY or self.head_to_head

    @property
    def has_a_direction(self) -> bool:
        """Whether it is known which end is the better."""
        return self.criterion is None or self.higher_is_better or self.lower_is_better

    @property
    def is_a_count(self) -> bool:
        """Whether every value is 0 or 1."""
        return self.kind == "rate" and not self.head_to_head

    @property
    def plotted(self) -> Ends:
        """What an axis takes in at least. A total of faults has no top, and is mostly near 0."""
        low, high = self.ends
        return (low, min(high, 1.0)) if self.lower_is_better else self.ends

    @property
    def reach(self) -> float:
        """The largest that a gap can be."""
        return self.ends[1] - self.ends[0]


class WinRate(Measure):
    """The share of pairs that a side won, with a tie as half a win."""

    head_to_head, counted = True, "pairs"
    on_gaps = "Each figure is the first model's, in the pairs where it met the second."
    compared_on, gap_of_two = "the pairs in which they met", "Head to head, the gap"
    no_overall = "side by side there is no one figure: see each model's win rate"
    gap_title = "Share of wins less losses"

    @property
    def title(self) -> str:
        return f"Win rate on “{self.name}”" if self.criterion else super().title

    @property
    def phrase(self) -> str:
        return self.name if self.criterion is None else f'"{self.name}" win rate'


ACCURACY, WIN_RATE = Measure("accuracy"), WinRate("win rate")
