"""Finding words in a row, and showing where they are."""

import re
from itertools import accumulate

from rich.segment import Segment
from rich.style import Style

Lines = list[list[Segment]]
_MATCH, _CURRENT = Style(underline=True, bold=True), Style(reverse=True, bold=True, dim=False)


def pattern_of(words: str) -> re.Pattern[str]:
    """In any letter case, and wherever a line was wrapped.

    >>> bool(pattern_of("a (b) cd").search("A\\n(b) c\\nd"))
    True
    """
    spelt = (r"(?:\n *)?".join(map(re.escape, word)) for word in words.split())
    return re.compile(r"\s+".join(spelt), re.IGNORECASE)


def lit(lines: Lines, pattern: re.Pattern[str], current: int | None) -> tuple[Lines, int]:
    """The lines with each match marked, and the line on which the `current` one starts."""
    texts = ["".join(each.text for each in line) for line in lines]
    whole, inks, place = "\n".join(texts), dict[int, Style](), 0
    for number, found in enumerate(pattern.finditer(whole)):
        inks |= dict.fromkeys(range(*found.span()), _CURRENT if number == current else _MATCH)
        if number == current:
            place = whole.count("\n", 0, found.start())
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return [_inked(line, start, inks) for line, start in zip(lines, starts, strict=False)], place


def _inked(line: list[Segment], start: int, inks: dict[int, Style]) -> list[Segment]:
    letters = ((letter, each.style or Style()) for each in line for letter in each.text)
    inked = (Segment(it, style + inks.get(at)) for at, (it, style) in enumerate(letters, start))
    return list(Segment.simplify(inked))
