"""A report as plain data, which the terminal, the web page and the export all render.

Every string here is plain text, and may come from outside: a renderer must escape all of it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

from blindmark.rubric.measures import Ends

Value = str | int | float | bool | tuple[float, float] | None
UNDEFINED = "–"
IN_THE_EXPORT = "`blindmark export DIR` writes them all."


@dataclass(frozen=True, slots=True)
class Cell:
    """`value` is raw (a rate is a fraction, a range a pair, undefined None); `text` is shown.

    Lines under a figure, such as its interval, are drawn smaller.
    """

    value: Value
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "lead", "note", "warning"] = "plain"


@dataclass(frozen=True)
class Grid:
    """`id` is stable, unique in its document and fit for a file name. It holds every row."""

    id: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        """Whether the column holds figures, and so is aligned right."""
        values = [row[column].value for row in self.rows[:100]]
        return column > 0 and not any(isinstance(value, str) for value in values)

    @property
    def is_stacked(self) -> bool:
        """Whether any figure has lines under it."""
        cells = (each for row in self.rows[:100] for each in row)
        return any("\n" in each.text and not isinstance(each.value, str) for each in cells)

    def trimmed(self) -> "Grid":
        """Without the columns that have nothing to say in any row."""
        kept = [
            not at or any(r[at].value not in (None, "") for r in self.rows)
            for at in range(len(self.columns))
        ]
        if all(kept) or sum(kept) < 2:
            return self
        rows = tuple(tuple(compress(row, kept)) for row in self.rows)
        return replace(self, columns=tuple(compress(self.columns, kept)), rows=rows)


@dataclass(frozen=True)
class Case:
    """One response quoted word for word, under its question and some labelled facts.

    `before` has labelled texts that lead up to it. A pair's two responses are the last of those.
    """

    id: str
    title: str
    facts: tuple[tuple[str, str], ...]
    text: str
    before: tuple[tuple[str, str], ...] = ()

    @property
    def panes(self) -> list[tuple[str, str]]:
        return [
            *self.before,
            *([("Response" if self.before else "", self.text)] if self.text else []),
        ]


@dataclass(frozen=True)
class Quotes:
    """`total` counts the cases that exist, which in a very large study is more than are held."""

    id: str
    cases: tuple[Case, ...]
    total: int


Number = float | Sequence[float] | None


@dataclass(frozen=True)
class Unit:
    """How a kind of figure is written. Calling it shows a figure, or a range of them.

    >>> percent(0.8696).text, percent((0.5, 0.625)).text, percent((0.5, 0.5)).text
    ('87.0%', '50.0 to 62.5%', '50.0%')
    >>> points(0.05686).text, points((-0.01, 0.095)).text
    ('+5.7', '-1.0 to +9.5')
    """

    scale: int = 1
    places: int = 2
    signed: bool = False
    suffix: str = ""

    def __call__(self, figure: Number) -> Cell:
        if figure is None:
            return cell(None)
        value = (figure[0], figure[1]) if isinstance(figure, Sequence) else figure
        ends = map(self.number, value if isinstance(value, tuple) else [value])
        return Cell(value, " to ".join(dict.fromkeys(ends)) + self.suffix)

    def number(self, value: float) -> str:
        text = format(value * self.scale, f"{'+' if self.signed else ''}.{self.places}f")
        return text.lstrip("+-") if float(text) == 0 else text


percent, points = Unit(100, 1, suffix="%"), Unit(100, 1, signed=True)


@dataclass(frozen=True)
class Whisker:
    """`span` runs from one reader's figure to another's, and `interval` covers all of theirs.

    With no span there is nothing to draw, and `reason` says why.
    """

    label: str
    span: Ends | None
    interval: Ends | None
    reason: str = ""
    group: str = ""

    def figures(self, unit: Unit) -> str:
        interval = f" ({unit(self.interval).text})" if self.interval else ""
        return unit(self.span).text + interval if self.span else self.reason


@dataclass(frozen=True)
class Plot:
    """Figures with their intervals, one to a row. The axis reaches the values that it `holds`."""

    id: str
    title: str
    axis: str
    unit: Unit
    rows: tuple[Whisker, ...]
    note: str = ""
    holds: tuple[float, ...] = ()
    span_is: str = "span between readers"

    @property
    def has_spans(self) -> bool:
        return any(row.span and row.span[0] != row.span[1] for row in self.rows)


Block = Paragraph | Grid | Quotes | Plot


@dataclass(frozen=True)
class Section:
    """A section that does not apply has no blocks, and a one-line `reason`.

    In a report it is part of a `chapter`, and on the page it may be `folded` to its title.
    """

    id: str
    title: str
    blocks: tuple[Block, ...] = ()
    reason: str | None = None
    chapter: str = ""
    folded: bool = False

    @property
    def subtitle(self) -> str:
        """Its title, unless its chapter's says as much."""
        return "" if self.title.startswith(self.chapter) else self.title

    @property
    def tables(self) -> list[Grid]:
        return [block for block in self.blocks if isinstance(block, Grid)]


def section(id: str, title: str, *blocks: Block | str | None) -> Section:
    """A section of the blocks given. Text becomes a paragraph, and None or "" is left out."""
    kept = (Paragraph(each) if isinstance(each, str) else each for each in blocks if each)
    return Section(id, title, tuple(kept))


def table(
    id: str, title: str, columns: Iterable[str], rows: Iterable[Iterable[Any]], note: str = ""
) -> Grid:
    """A table whose bare text, counts and None become cells."""
    return Grid(id, title, tuple(columns), tuple(tuple(map(cell, row)) for row in rows), note)


def cell(value: Cell | str | int | None) -> Cell:
    """
    >>> cell(1200).text, cell(True).text, cell(None).text
    ('1,200', 'yes', '–')
    """
    if isinstance(value, Cell):
        return value
    if value is None:
        return Cell(None, UNDEFINED)
    if isinstance(value, bool):
        return Cell(value, "yes" if value else "no")
    return Cell(value, value if isinstance(value, str) else f"{value:,}")


def decimal(number: Number, places: int = 3) -> Cell:
    return Unit(places=places)(number)


def p_value(p: Number) -> Cell:
    """
    >>> p_value(0.01921).text, p_value(1e-9).text
    ('0.0192', '<0.0001')
    """
    shown = decimal(p, 4)
    return Cell(shown.value, shown.text.replace("0.0000", "<0.0001"))


def heading_lines(heading: str, width: int) -> list[str]:
    """A heading broken to fit over its figures, as far as its words allow.

    >>> heading_lines("meta-llama/Llama-3.1-70B", 10), heading_lines("95% interval", 6)
    (['meta-llama/', 'Llama-3.1-', '70B'], ['95%', 'interval'])
    """
    pieces = re.findall(rf".{{1,{width}}}(?:[-/_ ]|$)|[^-/_ ]+[-/_ ]?", " ".join(heading.split()))
    return [piece.strip() for piece in pieces]


def rest_in_export(shown: int, total: int, rest: str = IN_THE_EXPORT) -> str:
    """The line under a list that a renderer has cut short."""
    return f"{shown:,} of {total:,} are shown. {rest}"
