"""Selecting words of a response by key, and the response drawn with its highlights."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from blindmark.rubric.criterion import Value
from blindmark.rubric.highlights import Highlight, answer_of, bracketed, highlights_in
from blindmark.text import inert
from blindmark.tui.lines import wrap

MISSING = "[something is missing]"
_SELECTED, _HIGHLIGHTED = Style(reverse=True, bold=True), Style(underline=True, bold=True)
_BRACKET, _FAINT = Style(bold=True, color="dark_orange3"), Style(dim=True)
# A line of the screen: each character, with its offset in the text unless it was added.
_Line = list[tuple[str, int | None]]


def words_in(text: str) -> list[tuple[int, int]]:
    """Where each word and sign lies. In a script that has no spaces, each character is one.

    >>> text = "l'eau, 水だ 👍🏽 हिन्दी"
    >>> [text[start:end] for start, end in words_in(text)]
    ["l'eau", ',', '水', 'だ', '👍🏽', 'हिन्दी']
    """
    classes = "".join(map(_class_of, text))
    return [word.span() for word in re.finditer(r"w(?:[wmj]|'w)*|ff|\S(?:j\S|m)*", classes)]


@lru_cache(4096)
def _class_of(character: str) -> str:
    """A letter of a word, a mark on it, a joiner, half of a flag, an apostrophe or a space."""
    category, code = unicodedata.category(character), ord(character)
    if category[0] == "M" or 0x1F3FB <= code <= 0x1F3FF:
        return "m"
    if category[0] in "LN":
        unspaced = 0xE00 <= code <= 0x109F or 0x1780 <= code <= 0x17FF or 0x3000 <= code <= 0x9FFF
        return "o" if unspaced else "w"
    if 0x1F1E6 <= code <= 0x1F1FF:
        return "f"
    signs = {"\u200c": "m", "\u200d": "j", "'": "'", "’": "'"}
    return " " if character.isspace() else signs.get(character, "o")


class Highlighter:
    """A cursor that is `at` one of a response's words, or past them all, on `MISSING`.

    What is selected runs from the `anchor` to it. While a selection is `open`, every move extends.
    """

    def __init__(self, response: str) -> None:
        self.response, self.given = response, tuple[str, ...]()
        self._words = [*words_in(response), (len(response), len(response) + 1)]
        self.at = self.anchor = 0
        self.open, self._moved = False, True
        self._laid_out: tuple[tuple[Value, int], list[_Line]] = ((), 0), []

    @property
    def _last(self) -> int:
        return len(self._words) - 1

    @property
    def _selected(self) -> range:
        first, last = sorted((self.anchor, self.at))
        return range(self._words[first][0], self._words[last][1])

    def go(self, word: int, *, extending: bool = False) -> None:
        extending = (extending or self.open) and self.anchor < self._last
        self.at, self._moved = max(0, min(word, self._last - extending)), True
        if not extending:
            self.anchor, self.open = self.at, False

    def word_below(self, lines: int) -> int:
        """The nearest one on the next line down that has any, or with -1 up."""
        starts = {start: word for word, (start, _) in enumerate(self._words)}
        places = [
            (y, x, starts[at])
            for y, line in enumerate(self._laid_out[1])
            for x, (_, at) in enumerate(line)
            if at in starts
        ]
        y, x, _ = next((each for each in places if each[2] == self.at), (0, 0, 0))
        onward = [
            (abs(row - y), abs(at - x), word) for row, at, word in places if (row - y) * lines > 0
        ]
        return min(onward, default=(0, 0, self._last if lines > 0 else 0))[2]

    def close(self, word: int | None = None) -> None:
        self.open = False
        self.go(self.at if word is None else word)

    def go_to_missing(self) -> None:
        self.close(self._last)

    def added(self, kind: str) -> Value:
        """The answer with the selection highlighted. If it was so already, its kind changes."""
        held, selected = highlights_in(self.given), self._selected
        self.close(max(self.anchor, self.at))
        if self.at == self._last:
            return answer_of([*held, Highlight(kind)])
        place = selected.start, selected.stop
        return answer_of([*(h for h in held if h[1:] != place), Highlight(kind, *place)])

    def removed(self) -> Value:
        """The answer without the shortest highlight under the cursor, or the last omission."""
        held, (start, end) = highlights_in(self.given), self._words[self.at]
        under = [h for h in held if (h.start < end and start < h.end) or self.at == self._last]
        under = [h for h in under if bool(h.end) != (self.at == self._last)]
        if under:
            held.remove(min(reversed(under), key=lambda h: h.end - h.start))
        return answer_of(held)

    def following(self, response: str) -> "Highlighter":
        """One for the next row, laid out already at this one's width."""
        coming, width = Highlighter(response), self._laid_out[0][1]
        coming._laid_out = ((), width), list(coming._lines(width))
        return coming

    def draw(self, width: int) -> tuple[list[list[Segment]], int | None]:
        """The lines, and which of them has the cursor if that has moved since they were drawn."""
        if self._laid_out[0] != (self.given, width):
            self._laid_out = (self.given, width), list(self._lines(width))
        lines, selected = self._laid_out[1], self._selected
        covered = {at for h in highlights_in(self.given) for at in range(h.start, h.end)}

        def style(cell: tuple[str, int | None]) -> Style | None:
            if (at := cell[1]) is None:
                return _BRACKET
            if at in selected:
                return _SELECTED
            return _HIGHLIGHTED if at in covered else _FAINT if at == len(self.response) else None

        cursor, moved, self._moved = self._words[self.at][0], self._moved, False
        found = (y for y, line in enumerate(lines) if any(at == cursor for _, at in line))
        drawn = [
            [Segment("".join(c for c, _ in run), ink) for ink, run in groupby(line, style)]
            for line in lines
        ]
        return drawn, next(found, None) if moved else None

    def _lines(self, width: int) -> Iterator[_Line]:
        cells: _Line = []
        for text, start in bracketed(self.response, {"": self.given}):
            if start is not None and inert(text).expandtabs(4) == text:
                cells += zip(text, range(start, start + len(text)), strict=True)
                continue
            for found in re.finditer(r"\r\n|.", text, re.DOTALL):
                at = None if start is None else start + found.start()
                cells += [(each, at) for each in inert(found[0]).expandtabs(4)]
        cells += [(each, len(self.response)) for each in f"\n{MISSING}"]
        whole, done = "".join(each for each, _ in cells), 0
        for line in wrap(whole, width):
            start = whole.find(line.strip(), done)
            done = start + len(line.strip())
            indent = cell_len(line) - cell_len(line.lstrip())
            yield [*[(" ", None)] * indent, *cells[start:done]]
