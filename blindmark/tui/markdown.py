"""Outside text as rendered Markdown. Nothing in it is fetched or made a live link."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text

from blindmark.sheets.markup import Part, parsed
from blindmark.text import inert
from blindmark.tui.lines import right_to_left

_CONSOLE = Console()
_BAR = " │ "
_STYLES = {
    "strong": "bold",
    "heading": "bold underline",
    "em": "italic",
    "quote": "italic",
    "s": "strike",
    "code": "bold cyan",
    "language": "dim",
}


def rendered(text: str, width: int, *, dark: bool) -> list[list[Segment]]:
    lines, end, width = list[Text](), 0, max(width, 4)
    for block in parsed(text):
        if lines and text.count("\n", end, block.start) > 1:
            lines.append(Text())
        lines += _block(text, block, width, dark)
        end = block.end
    return [[*each.render(_CONSOLE)] for each in lines] or [[]]


def _block(text: str, block: Part, width: int, dark: bool) -> Iterator[Text]:
    if block.kind == "table":
        yield from _table(text, block, width)
    elif block.kind == "pre":
        language, code = (_styled(text, part) for part in block.parts)
        syntax = Syntax("", language.plain or "text", theme="ansi_dark" if dark else "ansi_light")
        for start, end, style in syntax.highlight(code.plain).spans:
            code.stylize(style, start, end)
        for each in filter(None, (language, code)):
            yield from (Text.assemble(("▏", "dim"), line) for line in _wrap(each, width - 1))
    elif block.kind == "item":
        lead, body = (_styled(text, part) for part in block.parts)
        if lead.cell_len > width // 2 or right_to_left(body.plain):
            yield from _wrap(lead + body, width)
        else:
            for at, line in enumerate(_wrap(body, width - lead.cell_len)):
                yield (Text(" " * lead.cell_len) if at else lead) + line
    else:
        yield from _wrap(_styled(text, block), width)


def _styled(text: str, part: Part) -> Text:
    said = inert(text[part.start : part.end].removesuffix("\r")).expandtabs(4)
    styled = Text().join(_styled(text, each) for each in part.parts) if part.parts else Text(said)
    styled.stylize_before(_STYLES.get(part.kind, ""))
    return styled


def _wrap(text: Text, width: int) -> Iterator[Text]:
    for paragraph in text.split(allow_blank=True):
        turned = right_to_left(paragraph.plain)
        for line in paragraph.wrap(_CONSOLE, width):
            line.rstrip()
            if turned:
                line.pad_left(width - line.cell_len)
            yield line


def _table(text: str, table: Part, width: int) -> Iterator[Text]:
    """No word is broken: a table too wide for that is shown as typed."""
    rows = [[_styled(text, cell) for cell in row.parts] for row in table.parts]
    columns = list(zip(*rows, strict=True))
    least = [max(cell_len(w) for cell in c for w in [*cell.plain.split(), " "]) for c in columns]
    room = width - len(_BAR) * (len(columns) - 1)
    if sum(least) > room:
        yield from _wrap(_styled(text, table._replace(parts=())), width)
        return
    widths = [min(max(cell.cell_len for cell in column) or 1, room) for column in columns]
    while sum(widths) > room:
        spare = (at for at, each in enumerate(widths) if each > least[at])
        widths[max(spare, key=widths.__getitem__)] -= 1
    margin = " " * (room - sum(widths)) if right_to_left(text[table.start : table.end]) else ""
    for number, row in enumerate(rows):
        for cells in zip_longest(*map(_wrap, row, widths), fillvalue=Text()):
            padded = (c + " " * (w - c.cell_len) for c, w in zip(cells, widths, strict=True))
            line = Text(margin) + Text(_BAR).join(padded)
            line.stylize("" if number else "bold")
            yield line
        if not number:
            yield Text(margin + "─┼─".join("─" * each for each in widths))
