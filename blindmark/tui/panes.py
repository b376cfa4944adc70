"""A labelled box of text, and the lines of it that are in view."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from blindmark.sheets.markup import WHOLE
from blindmark.sheets.panes import Conversation, Pane, Sequel
from blindmark.text import MARK, capital
from blindmark.tui.finding import lit
from blindmark.tui.lines import fit, wrap
from blindmark.tui.pictures import Easel
from blindmark.tui.turns import INKS, Said, folded, folds, paragraphs_of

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
    has one paragraph, which is drawn afresh each time. In a transcript, `said` tells what each
    paragraph is.
    """

    kind: str
    label: str
    paragraphs: Sequence[tuple[str, str]]
    boxed: bool = False
    prose: bool = False
    side: str | None = None
    draw: Draw | None = None
    said: Sequence[Said] = ()

    def said_in(self, paragraph: int) -> Said:
        return self.said[paragraph] if self.said else Said(0, "words")


def box_of(kind: str, label: str, *texts: str, boxed: bool = False) -> Box:
    return Box(kind, label, [("", text) for text in texts if text], boxed)


def aligned(lines: Iterable[tuple[str, str]], longest: int = 16) -> list[tuple[str, str]]:
    """Paragraphs whose leads are names, in a column."""
    lines = list(lines)
    width = min(max((cell_len(name[:longest]) for name, _ in lines), default=0), longest)
    return [(f"{fit(name, width)}  " if width else "", text) for name, text in lines]


def as_read(parts: Sequence[Pane]) -> list[Box]:
    """A row as its reader sees it."""
    talk = any(isinstance(part, Conversation) for part in parts)
    return [
        _transcript(part) if isinstance(part, Conversation) else _box(part, talk) for part in parts
    ]


def _box(part: Pane, talk: bool) -> Box:
    label = "Checked" if part.kind == "checked" else capital(part.label)
    if part.kind == "response" and talk:
        label += ": the turn to mark"
    said = (
        [Said(0, "system")]
        if part.kind == "shown" and part.label.partition(" (")[0] == "system"
        else []
    )
    long = part.kind == "shown" and (len(part.text) > 200 or cell_len(label) > LABEL)
    boxed = (long and not said) or bool(part.side) or part.kind == "response"
    return Box(part.kind, label, [("", part.text)], boxed, True, part.side, said=said)


def _transcript(part: Conversation) -> Box:
    """What follows the response is seldom long, so it has no box unless it is one of two."""
    turns = list(paragraphs_of(part))
    paragraphs = aligned((lead, text) for _, lead, text in turns) or [("", "")]
    boxed = bool(part.side) or not isinstance(part, Sequel)
    label = capital(part.label) if boxed else "Then"
    return Box(
        part.kind, label, paragraphs, boxed, True, part.side, said=[said for said, *_ in turns]
    )


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) > WHOLE and len(text) - start > _PIECE:
        stop = start + _PIECE
        breaks = (text.rfind(each, start + _PIECE // 2, stop) for each in "\n ")
        cut = next((at for at in breaks if at > 0), None)
        yield text[start : cut or stop].removesuffix("\r")
        start = cut + 1 if cut else stop
    yield text[start:]


def _set(text: str, width: int, form: Form) -> list[list[Segment]]:
    if form == "verbatim":
        return [[Segment(line)] for line in wrap(text, width)]
    from blindmark.tui.markdown import rendered

    return rendered(text, width, dark=form == "dark")


class _Piece(NamedTuple):
    paragraph: int
    lead: str
    text: str
    first: bool
    prose: bool


class Scroller:
    """A pane at some width and height. Its place is a piece of the text, and a line of that."""

    def __init__(self, pane: Box, easel: Easel) -> None:
        self.pane, self.height, self._easel = pane, 1, easel
        self.has_pictures = any(MARK in text for _, text in pane.paragraphs)
        texts = (text for _, text in pane.paragraphs)
        self.foldable = {n for n, text in enumerate(texts) if folds(pane.said_in(n).kind, text)}
        self._sought: re.Pattern[str] | None = None
        self._wanted: int | None = None
        self._wrapped: dict[int, list[list[Segment]]] = {}
        self._cut(self.foldable)
        # A conversation opens at the turn that the response answers.
        self._go(len(pane.paragraphs) - 1 if pane.kind == "conversation" else 0)

    def _cut(self, shut: set[int]) -> None:
        self.folded = shut
        self._pieces = [
            _Piece(paragraph, lead, piece, number == 0, self.pane.prose and len(text) <= WHOLE)
            for paragraph, (lead, text) in enumerate(self.pane.paragraphs)
            for number, piece in enumerate(
                [text] if paragraph in shut or self.pane.draw else _pieces(text)
            )
        ]
        self.shaped: tuple[int, Form] = (0, "verbatim")

    def _go(self, paragraph: int) -> None:
        starts = (at for at, piece in enumerate(self._pieces) if piece.paragraph == paragraph)
        self._at, self._line = next(starts, 0), 0

    def fold(self, shut: set[int]) -> None:
        """Fold just these paragraphs. The one at the top stays there."""
        top, line, shaped = self._pieces[self._at].paragraph, self._line, self.shaped
        moved = top in shut ^ self.folded
        self._cut(shut)
        self._go(top)
        self._line = 0 if moved else line
        self.shape(*shaped)

    @property
    def turn(self) -> int:
        """That of the top line, or 0 outside a transcript."""
        return self.pane.said_in(self._pieces[self._at].paragraph).turn

    def step(self, way: int) -> None:
        """Bring the start of the next or the previous turn to the top."""
        turns = [each.turn for each in self.pane.said]
        within = self._line or (
            self._at and turns[self._pieces[self._at - 1].paragraph] == self.turn
        )
        wanted = self.turn if way < 0 and within else self.turn + way
        if wanted in turns:
            self._go(turns.index(wanted))
        self.scroll(0 if wanted in turns else way * self.height)

    def seek(self, pattern: re.Pattern[str] | None) -> None:
        """Mark whatever matches."""
        self._sought, self._wrapped = pattern, {}

    def reach(self, pattern: re.Pattern[str], paragraph: int, match: int) -> None:
        """Show a paragraph's match of that number, unfolding it if need be."""
        self.fold(self.folded - {paragraph})
        self._go(paragraph)
        for piece in self._pieces[self._at : -1]:
            here = len(pattern.findall(piece.text))
            if match < here or self._pieces[self._at + 1].first:
                break
            self._at, match = self._at + 1, match - here
        self._wrapped[self._at], line = lit(self._lines(self._at), pattern, match)
        self._line = max(0, line - 1) if self.height > 1 else line

    def shape(self, width: int, form: Form) -> None:
        if self.pane.draw:
            lines, self._wanted = self.pane.draw(width)
            lines = lit(lines, self._sought, None)[0] if self._sought else lines
            self._wrapped, self._lengths, self.length = {0: lines}, [len(lines)], len(lines)
            self.shaped = (width, "verbatim")
            return
        if (width, form) == self.shaped:
            return
        self.shaped = (width, form)
        self._wrapped = {}
        # Guesses, until a piece is wrapped.
        self._lengths = [
            1 if piece.paragraph in self.folded else 1 + len(piece.text) // max(width, 1)
            for piece in self._pieces
        ]
        self.length = sum(self._lengths)
        for _ in islice(self._from(0, 0), 200):
            pass
        self._move(0)

    def _lines(self, at: int) -> list[list[Segment]]:
        if at not in self._wrapped:
            (paragraph, lead, text, _, prose), (width, form) = self._pieces[at], self.shaped
            ink = INKS.get(kind := self.pane.said_in(paragraph).kind)
            if paragraph in self.folded:
                lines = [folded(text, width - cell_len(lead))]
            else:
                form = form if prose and kind not in ("call", "result") else "verbatim"
                width -= cell_len(lead)
                lines = self._easel.lines(text, width, partial(_set, width=width, form=form))
            if ink:
                lines = [[*Segment.apply_style(line, ink)] for line in lines]
            if self._sought:
                lines, _ = lit(lines, self._sought, None)
            self.length += len(lines) - self._lengths[at]
            self._wrapped[at], self._lengths[at] = lines, len(lines)
        return self._wrapped[at]

    def _from(self, start: int, skip: int) -> Iterator[Line]:
        """The top line has its lead even in mid-paragraph, to say whose turn it is."""
        for at in range(start, len(self._pieces)):
            _, lead, _, first, _ = self._pieces[at]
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
