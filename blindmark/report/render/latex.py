"""A table for a paper. It needs only booktabs, and no outside text can become a command."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from unicodedata import normalize

from blindmark.report.document import UNDEFINED, Grid
from blindmark.text import inert

_MOST_ROWS = 40  # to a float, which cannot run over a page
_COLUMN, _PAGE = 50, 76  # digits of small type across one column of two, and across an article
_LONGEST_NAME = 30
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


def render_latex(grid: Grid, label: str, limits: Sequence[str] = ()) -> str:
    """A table too wide for one column of two takes both, and a long one goes on in another.

    `limits` go in comments, for the author to put in the paper's own words.
    """
    columns = [[cell.text for cell in column] for column in zip(*grid.rows, strict=True)]
    forms, width = [], 0.0
    for at, (heading, texts) in enumerate(zip(grid.columns, columns, strict=True)):
        longest = max(len(text.replace(" to ", "-")) for text in (*texts, *heading.split()))
        width += min(longest, _LONGEST_NAME) + 1.5
        if grid.is_numeric(at):
            forms.append("c")
            columns[at] = _aligned(texts)
        else:
            forms.append("l" if longest <= _LONGEST_NAME else r"p{0.25\textwidth}")
            columns[at] = [escaped(text) for text in texts]
    rows = [" & ".join(row) + r" \\" for row in zip(*columns, strict=True)]
    size = math.ceil(len(rows) / math.ceil(len(rows) / _MOST_ROWS))
    label = re.sub("[^A-Za-z0-9]+", "-", label)
    type_size = (
        "small" if width <= _PAGE else "footnotesize" if width < 1.15 * _PAGE else "scriptsize"
    )
    kind = "table*" if width > _COLUMN else "table"
    lines = [r"% This needs \usepackage{booktabs}.", *(f"% {escaped(text)}" for text in limits)]
    for start in range(0, len(rows), size):
        caption = f"{grid.title}, continued." if start else f"{grid.title}. {grid.note}"
        lines += [
            rf"\begin{{{kind}}}[tp]",
            rf"\centering\{type_size}\setlength{{\tabcolsep}}{{4pt}}",
            rf"\caption{{{escaped(caption)}}}" + (rf"\label{{tab:{label}}}" if not start else ""),
            r"\smallskip",
            rf"\begin{{tabular}}{{@{{}}{''.join(forms)}@{{}}}}",
            r"\toprule",
            " & ".join(_headings(grid)) + r" \\",
            r"\midrule",
            *rows[start : start + size],
            r"\bottomrule",
            r"\end{tabular}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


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


def _headings(grid: Grid) -> Iterator[str]:
    """A heading over figures takes two lines, to keep its column narrow."""
    for at, heading in enumerate(grid.columns):
        lines = [escaped(line) for line in heading.split(" ", 1)]
        if heading in ("n", "p"):
            yield f"${heading}$"
        elif grid.is_numeric(at) and lines[1:]:
            yield r"\begin{tabular}[b]{@{}c@{}}" + r"\\".join(lines) + r"\end{tabular}"
        else:
            yield " ".join(lines)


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
