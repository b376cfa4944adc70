"""The Markdown that models write, as parts that point into the text. Every face draws these.

CommonMark turns `2**3 + 4**2` into `23 + 42`, and gives no offsets. Here only these go unshown:
`**` round words, the backticks of code, a heading's `##`, a table's rules, and the delimiters of
maths that is set. What could be an operator stays as typed, and so do links, images and HTML.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A longer text is laid out only where it is read, and is never Markdown.
WHOLE = 30_000

# Not \w: Chinese and Japanese put no space before emphasis.
_WORD = r"0-9A-Za-z_À-ԯ"
_DISPLAY = r"\$\$[^$]{1,3000}\$\$|\\\[(?:\\[^\[\]]|[^\\]){1,3000}\\\]"
_INLINE = re.compile(
    rf"(?<!`)(?P<ticks>`{{1,3}})(?P<code>[^`\n]*[^`\s])(?P=ticks)(?![`{_WORD}])"
    rf"|(?P<maths>{_DISPLAY}|\\\((?:(?!\\[()]).){{1,1000}}\\\)"
    rf"|(?<![\\${_WORD}])\$(?=\S)[^$\n]+(?<![\s\\])\$(?![({{${_WORD}]))"
    rf"|(?<![*)\]/{_WORD}])(?P<stars>\*{{2,3}})(?=[\w\"“‘'(\[$`\\])"
    rf"(?P<strong>(?:(?!\*\*).)+)(?<![\s*/,])(?P=stars)(?![*(/{_WORD}])"
    r"|(?<!\S)(?P<em>\*\w[^*\n]*(?<!\s)\*|_[^\W_][^_\n]*(?<!\s)_)(?![\w*])"
    r"|(?P<s>~~[^~\s][^~\n]*~~)"
    r"|(?P<escape>\\(?=\|))"
)
_BLOCK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})(?P<language>[\w+#-]*)[ \t\r]*\n"
    r"(?P<pre>(?s:.*?))(?:^[ \t]*(?P=fence)[ \t\r]*$|\Z)"
    rf"|^[ \t]*(?P<display>{_DISPLAY})[ \t\r]*$"
    r"|^(?=.*\|)(?P<table>.*\n(?=.*\|)(?=.*-)[ \t\r|:-]+$(?:\n(?=.*\|).*)*)"
    # One # may be a comment, or stand for "number".
    r"|^(?:#{2,6} +|(?=# ))(?P<heading>\S.*)"
    r"|^(?P<lead>[ \t]*(?:[-*+•]|\d{1,9}[.)]) +)(?P<item>\S.*)"
    r"|^(?P<quote>>.*)",
    re.MULTILINE,
)
_FILLED = re.compile(r"^(?=.*\S).*(?:\n(?=.*\S).*)*", re.MULTILINE)
# A bar with no space round it, as in P(A|B), parts cells only in a row that has no other kind.
_BARS = re.compile(r"(?<!\S)\|(?!\S)"), re.compile(r"(?<!\\)\|(?![^\s|()]*\))")


class Part(NamedTuple):
    """Some of a text, from `start` to `end` in code points. One with no `parts` is shown whole."""

    kind: str
    start: int
    end: int
    parts: tuple["Part", ...] = ()

    def leaves(self) -> Iterator["Part"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


def parsed(text: str) -> list[Part]:
    """Its blocks.

    >>> [(part.kind, part.start, part.end) for part in parsed("**So** 2**3")[0].leaves()]
    [('text', 2, 4), ('text', 6, 11)]
    """
    blocks, start = [], 0
    for found in _BLOCK.finditer(text):
        blocks += [*_paragraphs(text, start, found.start()), *_blocks(text, found)]
        start = found.end()
    return [*blocks, *_paragraphs(text, start, len(text))]


def _paragraphs(text: str, start: int, end: int) -> list[Part]:
    return [_inline("paragraph", text, *run.span()) for run in _FILLED.finditer(text, start, end)]


def _blocks(text: str, found: re.Match[str]) -> list[Part]:
    kind = str(found.lastgroup)
    start, end = found.span(kind)
    if kind == "pre":
        code = Part("text", start, start + len(found[kind].rstrip()))
        return [Part(kind, *found.span(), (Part("language", *found.span("language")), code))]
    if kind == "table":
        return [_table(text, start, end)]
    if kind == "item":
        parts = Part("lead", *found.span("lead")), _inline("paragraph", text, start, end)
        return [Part(kind, *found.span(), parts)]
    return [_inline("paragraph" if kind == "display" else kind, text, start, end)]


def _inline(kind: str, text: str, start: int, end: int) -> Part:
    """The piece is searched alone, so that what lies beside it plays no part."""
    parts, at = [], start
    for found in _INLINE.finditer(text[start:end]):
        inner = str(found.lastgroup)
        if inner == "escape" and kind != "cell":
            continue
        first, last = (start + each for each in found.span(inner))
        parts.append(Part("text", at, start + found.start()))
        if inner == "strong":
            parts.append(_inline(inner, text, first, last))
        elif inner != "escape":
            parts.append(Part(inner, first, last))
        at = start + found.end()
    parts.append(Part("text", at, end))
    return Part(kind, start, end, tuple(part for part in parts if part.start < part.end))


def _table(text: str, start: int, end: int) -> Part:
    """A table whose rows differ in length is shown as typed: any reading of it would be a guess."""
    head, rule, *body = re.compile(".+").finditer(text, start, end)
    columns = len(re.findall("-+", rule[0]))
    rows = [_row(text, line, columns) for line in (head, *body)]
    if all(rows):
        return Part("table", start, end, tuple(filter(None, rows)))
    return Part("pre", start, end, (Part("language", start, start), Part("text", start, end)))


def _row(text: str, line: re.Match[str], columns: int) -> Part | None:
    whole = line[0].rstrip()
    inner = whole.lstrip().removeprefix("|")
    start = line.start() + len(whole) - len(inner)
    inner = inner.removesuffix("|")
    cuts = next(filter(None, ([bar.start() for bar in bars.finditer(inner)] for bars in _BARS)), [])
    cells = []
    for before, after in zip([-1, *cuts], [*cuts, len(inner)], strict=True):
        cell = inner[before + 1 : after]
        first = start + after - len(cell.lstrip())
        cells.append(_inline("cell", text, first, first + len(cell.strip())))
    return Part("row", *line.span(), tuple(cells)) if len(cells) == columns else None
