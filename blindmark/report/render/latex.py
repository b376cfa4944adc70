"""A table for a paper. It needs only booktabs, and no outside text can become a command."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple
from unicodedata import normalize

from blindmark.report.document import UNDEFINED, Grid, heading_lines
from blindmark.text import inert

_HEIGHT, _FEWEST_LINES = 510, 12  # points to a float, which cannot run over a page
_PROSE, _LEADING = 12, {"small": 11, "footnotesize": 9.5, "scriptsize": 8}  # points to a line
_UNDER = 0.8  # the size of a line under a figure, against the figure's
_COLUMN, _PAGE = 50, 76  # digits of small type across one column of two, and across an article
_WIDEST, _LONGEST_NAME, _WRAPPED = 90, 30, 22
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # these would be read as options of a row's end
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"`": r"\textasciigrave{}", "–": "--", "—": "---", "’": "'", "‘": "`", "“": "``", "”": "''"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "ø": r"\o{}", "ł": r"\l{}", "ı": r"\i{}", "…": r"\ldots{}"},
    **{"†": r"\dag{}", "−": "$-$"},
}
_ACCENTS = {
    normalize("NFD", letter)[1]: command
    for letter, command in zip("àáâãāăȧäåőǎç", "`'^~=u.\"rHvc", strict=True)
}
_NUMBER = re.compile(r"([-+<]?\d[\d,]*(?:\.\d+)?)")


class _Column(NamedTuple):
    """A column as it is set. `width` is in digits, and `heights` in lines, the heading's first."""

    form: str
    cells: list[str]
    width: float
    heights: Sequence[float]


def render_latex(grid: Grid, label: str, limits: Sequence[str] = ()) -> str:
    """A table too wide for one column of two takes both, and a long one goes on in another.

    It is laid out in whichever way takes the fewest floats. `limits` are printed under the first.
    """
    caption, foot = f"{grid.title}. {grid.note}", " ".join(limits)
    settings = [[_column(grid, at, n) for at in range(len(grid.columns))] for n in (3, 2, 1)]
    prose = len(caption + foot)
    sizes = _LEADING if grid.is_stacked else ["small"]
    layouts = [[*_floats(grid, each, size, prose)] for size in sizes for each in settings]
    floats = min(layouts, key=len)
    label, lines = re.sub("[^A-Za-z0-9]+", "-", label), [r"% This needs \usepackage{booktabs}."]
    for number, (columns, rows, size) in enumerate(floats):
        kind = "table*" if _width(columns) > _COLUMN else "table"
        heading, *body = (" & ".join(c.cells[row] for c in columns) + r" \\" for row in (0, *rows))
        if grid.is_stacked and size == "scriptsize":
            body = [row.replace(r"\scriptsize", r"\tiny") for row in body]
        lines += [
            rf"\begin{{{kind}}}[tp]",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{4pt}}",
            rf"\caption{{{escaped(grid.title)}, continued.}}"
            if number
            else rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}}",
            r"\smallskip",
            rf"\begin{{tabular}}{{@{{}}{''.join(each.form for each in columns)}@{{}}}}",
            *(r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
        ]
        if foot and not number:
            lines.append(rf"\par\smallskip\raggedright\footnotesize {escaped(foot)}\par")
        lines.append(rf"\end{{{kind}}}")
    return "\n".join(lines) + "\n"


def _width(columns: Sequence[_Column]) -> float:
    return sum(each.width for each in columns)


def _floats(
    grid: Grid, columns: list[_Column], largest: str, prose: int
) -> Iterator[tuple[list[_Column], range, str]]:
    """Each float's columns, rows and size of type, beside so many characters of `prose`."""
    names = grid.columns.index("n") + 1 if grid.is_stacked else len(columns)
    names += "Asked" in grid.columns[names : names + 1]
    bands = [columns[:names]]
    for column in columns[names:]:
        if bands[-1][names:] and _width([*bands[-1], column]) > _WIDEST:
            bands.append(columns[:names])
        bands[-1].append(column)
    for band in bands:
        heading, *heights = map(max, zip(*(each.heights for each in band), strict=True))
        width = _width(band)
        fits = (
            "small" if width <= _PAGE else "footnotesize" if width < 1.1 * _PAGE else "scriptsize"
        )
        size = min(fits, largest, key=_LEADING.__getitem__)
        left = _HEIGHT - _PROSE * prose / (_PAGE if width > _COLUMN else _COLUMN)
        room = max(_FEWEST_LINES, left / _LEADING[size] - heading)
        rows = math.ceil(len(heights) / math.ceil(sum(heights) / room))
        for start in range(1, len(heights) + 1, rows):
            yield band, range(start, min(start + rows, len(heights) + 1)), size


def _column(grid: Grid, at: int, lines: int) -> _Column:
    heading, texts = grid.columns[at], [row[at].text for row in grid.rows]
    if not grid.is_numeric(at):
        longest = max(map(len, (*texts, *heading.split())))
        cells = [escaped(text) for text in (heading, *texts)]
        if longest <= _LONGEST_NAME:
            return _Column("l", cells, longest + 1.5, [1] * len(cells))
        wrapped = [1, *(math.ceil(len(text) / _WRAPPED) for text in texts)]
        return _Column(r"p{0.25\textwidth}", cells, _WRAPPED + 1.5, wrapped)
    stacks = [_stack(text, lines) for text in texts]
    cells = (
        [_stacked(stack) for stack in stacks] if any("\n" in t for t in texts) else _aligned(texts)
    )
    width = max(
        len(figure.replace(" to ", "-")) + _UNDER * len(small)
        for stack in stacks
        for figure, small in stack
    )
    broken = heading_lines(heading, max(math.ceil(width), 6))
    top = f"${heading}$" if heading in ("n", "p") else _lines([*map(escaped, broken)], "b")
    heights = [1 + _UNDER * (len(stack) - 1) for stack in stacks]
    return _Column(
        "c", [top, *cells], max(width, *map(len, broken), 0) + 1.5, [len(broken), *heights]
    )


def _stack(text: str, lines: int) -> list[tuple[str, str]]:
    """A cell on at most so many lines, each as its figure and what is set small."""
    figure, *rest = text.split("\n")
    if lines == 1 and rest:
        return [(figure, f" ({', '.join(rest)})")]
    return [
        (figure, ""),
        *(("", line) for line in ([", ".join(rest)] if rest[lines - 1 :] else rest)),
    ]


def _stacked(stack: Sequence[tuple[str, str]]) -> str:
    lines = (
        escaped(figure) + (rf" {{\scriptsize {escaped(small)}}}" if small else "")
        for figure, small in stack
    )
    return _lines([line.strip() for line in lines], "t", r"\\[-2pt]")


def _lines(lines: Sequence[str], aligned: str, between: str = r"\\") -> str:
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[{aligned}]{{@{{}}c@{{}}}}{between.join(lines)}\end{{tabular}}"


def escaped(text: str) -> str:
    r"""A letter that pdfLaTeX lacks is spelt out there, and kept for XeLaTeX and LuaLaTeX.

    >>> print(escaped("gpt_4 & 50% café"))
    gpt\_4 \& 50\% caf\'{e}
    """
    line = normalize("NFC", " ".join(inert(text).split()))
    letters = (_letter(letter, after) for letter, after in zip_longest(line, line[1:]))
    return "".join(letters)


def _letter(letter: str, after: str | None) -> str:
    if letter in _SIGNS:
        return _SIGNS[letter]
    if letter.isascii():
        return letter + (
            "{}" if letter == after and letter in "-'," else ""
        )  # or the two would be joined
    base, *accents = list(normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return rf"{{\ifdefined\Umathcode {letter}\else[U+{ord(letter):04X}]\fi}}"


def _aligned(texts: list[str]) -> list[str]:
    """Figures padded so that their points line up, with true minus signs."""
    split = [_NUMBER.split(text) for text in texts]
    numbers = zip_longest(*(pieces[1::2] for pieces in split), fillvalue="")
    widest = [max(each, key=len) for each in numbers]
    signed = any(number[0] in "+-" for pieces in split for number in pieces[1::2])

    def padding(number: str, model: str) -> str:
        missing = model[: len(model) - len(number)]
        if missing[:1] in ("+", "-") and number[0] in "+-":
            missing = "0" * len(missing)
        return rf"\phantom{{{_signs(missing)}}}" if missing else ""

    cells = []
    for text, pieces in zip(texts, split, strict=True):
        ends = [
            (padding(*each), _signs(each[0])) for each in zip(pieces[1::2], widest, strict=False)
        ]
        if text == UNDEFINED or set(pieces[::2]) - {"", " to "}:
            cells.append(escaped(text))
        else:
            # A range's dash lines up too, so its second end is padded on the right.
            first, *rest = ends
            shown = ["".join(first), *("".join(end if signed else end[::-1]) for end in rest)]
            cells.append((" to " if signed else "--").join(shown))
    return cells


def _signs(number: str) -> str:
    return re.sub("[-+<]", r"$\g<0>$", number)
