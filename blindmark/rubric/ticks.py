"""Any number of ticks: a rubric's own, or the side facts that each row brings."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from blindmark.files.tables.cells import entries, mark_key
from blindmark.rubric.criterion import DIGITS, NO_OPTIONS, Criterion, Mark, Options, Value
from blindmark.rubric.measures import Measure
from blindmark.rubric.several import NONE, Several
from blindmark.text import count, fold

TICKED, NOT_TICKED = "ticked", "not ticked"
SLIPS = "slips"


class Ticks(Several):
    """All of its options that apply. Its figure is the share of rows with any tick."""

    kind, noun, figure = "ticks", "tick", "any tick"
    finding = "{value} had a tick under “{name}”"
    wanted, shape = "all that apply, or none", "[<each that applies>]"

    @classmethod
    def marks_from(cls, setting: Sequence[str]) -> tuple[Mark, ...]:
        if len(setting) > len(DIGITS):
            raise ValueError("a criterion takes at most 10 ticks, one for each digit key")
        if any(fold(tick) == NONE or len(entries(tick)) > 1 for tick in setting):
            raise ValueError(f'a tick is one line, and not "{NONE}", which stands for no tick')
        return tuple(map(Mark, setting))

    def allows(self, value: object, brought: Options = NO_OPTIONS) -> bool:
        return isinstance(value, tuple) and set(value) <= set(self.names(brought))

    def read(self, text: str, brought: Options = NO_OPTIONS) -> Value:
        """Ticks have a line each, or a comma or semicolon between them, which a name may hold too.

        >>> faults = Ticks.written("faults", ["made up", "rude, or unkind"], "", {})
        >>> faults.read("Rude, or unkind, made  up")
        ('made up', 'rude, or unkind')
        """
        if mark_key(text) == NONE:
            return ()
        names = self.names(brought)
        pieces = [piece for line in entries(text) for piece in _pieces(line, names)]
        if NONE in map(mark_key, pieces):
            raise ValueError(f'"{NONE}" goes alone under "{self.name}": it stands for no tick.')
        ticked = {self._named(piece, names, NONE) for piece in pieces or [text]}
        return tuple(name for name in names if name in ticked)

    def write(self, value: Value, brought: Options = NO_OPTIONS) -> str:
        return "\n".join(value) or NONE

    def joined(self, held: Value, new: Value) -> Value:
        if bool(held) != bool(new):
            raise ValueError(f'both a tick and "{NONE}"')
        return tuple(tick for tick in self.names() if tick in (*held, *new))

    def in_brief(self, value: Value) -> str:
        return count(len(value), "tick") if value else NONE

    def schema(self, brought: Options = NO_OPTIONS) -> dict[str, Any]:
        return {"type": "array", "items": super().schema(brought)}

    def from_reply(self, given: object, brought: Options = NO_OPTIONS) -> Value | None:
        names = {fold(name): name for name in self.names(brought)}
        ticks = {fold(str(each)) for each in (given if isinstance(given, list) else [given])}
        if self.required and (given is None or not (ticks <= set(names) or ticks == {NONE})):
            return None
        return tuple(name for folded, name in names.items() if folded in ticks)

    def is_near(self, intended: Value, given: Value) -> bool:
        """Every intended tick, and none where none is intended."""
        return set(intended) <= set(given) and bool(intended) == bool(given)

    @property
    def measure(self) -> Measure:
        return Measure(self.name, "rate", self.name, self.names())

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        return "Boxes, of which any are ticked.", "Classification.", "whether it has a tick"

    @property
    def described(self) -> str:
        return count(len(self.marks), "tick")

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return sorted({*used, NONE}, key=lambda mark: (mark != NONE, mark.count("; "), mark))

    @property
    def parts(self) -> tuple[Criterion, ...]:
        return tuple(Tick(self.name, (mark,)) for mark in self.marks)


class Tick(Ticks):
    """One tick of a criterion, as a thing to agree about."""

    def given(self, answers: Mapping[str, Value]) -> Value | None:
        return self.category(answers[self.name]) if self.name in answers else None

    def category(self, answer: Value) -> str:
        return TICKED if self.marks[0].name in answer else NOT_TICKED

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return TICKED, NOT_TICKED


class SideFacts(Ticks):
    """Ticks that each row brings with it. They are given before the mark, or not at all."""

    kind, required = "side facts", False

    def options(self, brought: Options = NO_OPTIONS) -> tuple[Mark, ...]:
        return tuple(map(Mark, brought.get(self.name, ())))

    def brought_by(self, item: Any) -> tuple[str, ...]:
        return tuple(item.side_facts)


def _pieces(line: str, names: Sequence[str]) -> list[str]:
    """A line cut at each comma and semicolon, except those within the longest name that fits."""
    keys, cuts, pieces = set(map(mark_key, names)), re.split("([,;])", line), []
    while cuts:
        fits = (n for n in range(len(cuts), 1, -2) if mark_key("".join(cuts[:n])) in keys)
        taken = next(fits, 1) if len(cuts) < 200 else 1
        pieces.append("".join(cuts[:taken]))
        cuts = cuts[taken + 1 :]
    return [piece for piece in pieces if piece.strip()]
