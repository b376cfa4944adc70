"""A labelled box of text, and the lines of it that are in view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from blindmark.sheets.markup import WHOLE
from blindmark.sheets.panes import Pane
from blindmark.text import capital
from blindmark.tui.lines import fit, wrap

LABEL = 9  # cells, for a pane that has no box
_PIECE = 5_000  # characters that are wrapped at a time, of a text that is not shown whole

# Verbatim, or Markdown for a dark or a light theme.
Form = Literal["verbatim", "dark", "light"]
Line = tuple[str, list[Segment]]
# Gives a text's lines at a width, and the number of any that must be brought into view.
Draw = Callable[[int], tuple[list[list[Segment]], int | None]]


class Box(NamedTuple):
    """A run of paragraphs that scrolls on its own. `kind` names its style.

    Each paragraph has a lead, such as a tick box, from which its lines hang. `prose` may be shown
    as Markdown. A pane on the left is followed by its fellow on the right. With `draw`, a pane
    has one paragraph, which is drawn afresh each time.
    """

    kind: str
    label: str
    paragraphs: Sequence[tuple[str, str]]
    boxed: bool = False
    prose: bool = False
    side: str | None = None
    draw: Draw | None = None


def box_of(kind: str, label: str, *texts: str, boxed: bool = False) -> Box:
    return Box(kind, label, [("", text) for text in texts if text], boxed)


def aligned(lines: Iterable[tuple[str, str]], longest: int = 16) -> list[tuple[str, str]]:
    """Paragraphs whose leads are names, in a column."""
    lines = list(lines)
    width = min(max((cell_len(name[:longest]) for name, _ in lines), default=0), longest)
    return [(f"{fit(name, width)}  " if width else "", text) for name, text in lines]


def as_read(parts: Sequence[Pane]) -> list[Box]:
    """A row as its reader sees it."""
    talk = any(part.kind == "conversation" for part in parts)
    panes = []
    for part in parts:
        label = "Checked" if part.kind == "checked" else capital(part.label)
        turns = (
            aligned((role.capitalize(), text) for role, text in part.texts)
            if part.kind == "conversation"
            else []
        )
        if part.kind == "response" and talk:
            label += ": the turn to mark"
        long = part.kind == "shown" and (len(part.text) > 200 or cell_len(label) > LABEL)
        boxed = long or bool(part.side or turns) or part.kind == "response"
        panes.append(Box(part.kind, label, turns or [("", part.text)], boxed, True, part.side))
    return panes


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) > WHOLE and len(text) - start > _PIECE:
        stop = start + _PIECE
        breaks = (text.rfind(each, start + _PIECE // 2, stop) for each in "\n ")
        cut = next((at for at in breaks if at > 0), None)
        yield text[start : cut or stop].removesuffix("\r")
        start = cut + 1 if cut else stop
    yield text[start:]


class Scroller:
    """A pane at some width and height. Its place is a piece of the text, and a line of that."""

    def __init__(self, pane: Box) -> None:
        self.pane, self.height = pane, 1
        self._pieces = [
            (lead, piece, number == 0, pane.prose and len(text) <= WHOLE)
            for lead, text in pane.paragraphs
            for number, piece in enumerate(_pieces(text))
        ]
        starts = [at for at, (_, _, first, _) in enumerate(self._pieces) if first]
        # A conversation opens at the turn that the response answers.
        self._at, self._line = starts[-1] if pane.kind == "conversation" else 0, 0
        self.shaped: tuple[int, Form] = (0, "verbatim")
        self._wanted: int | None = None
        self._wrapped: dict[int, list[list[Segment]]] = {}

    def shape(self, width: int, form: Form) -> None:
        if self.pane.draw:
            lines, self._wanted = self.pane.draw(width)
            self._wrapped, self._lengths, self.length = {0: lines}, [len(lines)], len(lines)
            self.shaped = (width, "verbatim")
            return
        if (width, form) == self.shaped:
            return
        self.shaped = (width, form)
        self._wrapped = {}
        # Guesses, until a piece is wrapped.
        self._lengths = [1 + len(text) // max(width, 1) for _, text, _, _ in self._pieces]
        self.length = sum(self._lengths)
        for _ in islice(self._from(0, 0), 200):
            pass

    def _lines(self, at: int) -> list[list[Segment]]:
        if at not in self._wrapped:
            (lead, text, _, prose), (width, form) = self._pieces[at], self.shaped
            if prose and form != "verbatim":
                from blindmark.tui.markdown import rendered

                lines = rendered(text, width - cell_len(lead), dark=form == "dark")
            else:
                lines = [[Segment(line)] for line in wrap(text, width - cell_len(lead))]
            self.length += len(lines) - self._lengths[at]
            self._wrapped[at], self._lengths[at] = lines, len(lines)
        return self._wrapped[at]

    def _from(self, start: int, skip: int) -> Iterator[Line]:
        """The top line has its lead even in mid-paragraph, to say whose turn it is."""
        for at in range(start, len(self._pieces)):
            lead, _, first, _ = self._pieces[at]
            blank = " " * cell_len(lead)
            for number, line in enumerate(self._lines(at)[skip * (at == start) :]):
                yield lead if not number and (first or at == start) else blank, line

    @property
    def view(self) -> list[Line]:
        return list(islice(self._from(self._at, self._line), self.height))

    @property
    def exact(self) -> bool:
        """Whether `length` and `top` are counts, and not guesses."""
        return len(self._wrapped) == len(self._pieces)

    @property
    def top(self) -> int:
        return sum(self._lengths[: self._at]) + self._line

    @property
    def hidden(self) -> int:
        return max(0, self.length - self.height)

    def scroll(self, lines: int) -> None:
        if abs(lines) > self.length:  # Home or End, which must not wrap all that lies between
            self._at = 0 if lines < 0 else len(self._pieces) - 1
            self._line, lines = 0 if lines < 0 else len(self._lines(self._at)), 0
        if self._wanted is not None:
            self._line = max(min(self._line, self._wanted), self._wanted - self.height + 1)
            self._wanted = None
        self._move(lines)
        self._move(len(self.view) - self.height)

    def _move(self, lines: int) -> None:
        self._line += lines
        while self._line < 0 and self._at:
            self._at -= 1
            self._line += len(self._lines(self._at))
        while self._at + 1 < len(self._pieces) and self._line >= len(self._lines(self._at)):
            self._line -= len(self._lines(self._at))
            self._at += 1
        self._line = max(0, min(self._line, len(self._lines(self._at))))
