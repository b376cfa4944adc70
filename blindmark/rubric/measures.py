"""What a figure measures."""

from dataclasses import dataclass
from typing import ClassVar, Literal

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

    @property
    def phrase(self) -> str:
        if self.criterion is None:
            return self.name
        return f'mean "{self.name}"' if self.kind == "mean" else f'"{self.name}" rate'

    @property
    def reach(self) -> float:
        """The largest that a gap can be."""
        return self.ends[1] - self.ends[0]


class WinRate(Measure):
    """The share of pairs that a side won, with a tie as half a win."""

    head_to_head = True

    @property
    def phrase(self) -> str:
        return self.name if self.criterion is None else f'"{self.name}" win rate'


ACCURACY, WIN_RATE = Measure("accuracy"), WinRate("win rate")
