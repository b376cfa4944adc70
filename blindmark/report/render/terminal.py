"""Printing a document's sections in the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table as RichTable
from rich.text import Text

from blindmark.report.document import (
    IN_THE_EXPORT,
    Block,
    Case,
    Grid,
    Paragraph,
    Plot,
    Quotes,
    Section,
    heading_lines,
    rest_in_export,
)
from blindmark.report.render.axis import drawn
from blindmark.text import abridged, inert

MOST_ROWS = 500
_TONES = {"plain": "", "lead": "bold", "note": "dim", "warning": "yellow"}
_LONGEST_CELL = 2_000
_WIDEST_PROSE = 100
_NARROWEST, _NARROWEST_WORDS = 9, 12
_MOST_NAMES = 3  # columns, such as model, condition and reading


def print_sections(
    console: Console,
    sections: Iterable[Section],
    most: int | None = MOST_ROWS,
    rest: str = IN_THE_EXPORT,
) -> None:
    """Print each section. A list longer than `most` is cut, and `rest` says where the rest is."""
    width = min(console.width, _WIDEST_PROSE)
    before = None
    for section in sections:
        if before and not (before.reason and section.reason):
            console.print()
        before = section
        if section.reason:
            line = Text.assemble((inert(section.title), "cyan"), " – ", inert(section.reason))
            console.print(line, style="dim", width=width)
            continue
        title = Text(inert(section.title), "bold cyan")
        console.print(Rule(title, align="left", style="cyan"), width=width)
        # Elsewhere a plot only repeats the table beside it.
        blocks = [b for b in section.blocks if section.id == "summary" or not isinstance(b, Plot)]
        for number, block in enumerate(blocks):
            if number and not _runs_on(blocks[number - 1], block):
                console.print()
            for part in _parts(block, most, rest, console.width):
                console.print(
                    part,
                    no_wrap=getattr(part, "no_wrap", None),
                    width=None if isinstance(part, RichTable) else width,
                )


def print_within(console: Console, drafts: Iterable[Sequence[Section]], lines: int) -> None:
    """Print the first of the drafts that fits, or else as much of the last as does."""
    for sections in drafts:
        with console.capture() as trial:
            print_sections(console, sections)
        printed = trial.get().splitlines(keepends=True)
        if len(printed) <= lines:
            break
    console.print(Text.from_ansi("".join(printed[:lines])), soft_wrap=True, end="")


def _runs_on(before: Block, block: Block) -> bool:
    """Warnings and notes are listed with no gap between them."""
    if isinstance(before, Paragraph) and isinstance(block, Paragraph):
        return {before.tone, block.tone} <= {"warning", "note"}
    return False


def _parts(block: Block, most: int | None, rest: str, width: int) -> Iterator[RenderableType]:
    if isinstance(block, Paragraph):
        sign = "! " if block.tone == "warning" else ""
        yield Text(sign + inert(abridged(block.text)), _TONES[block.tone])
    elif isinstance(block, Plot):
        yield Text(inert(block.title), "bold")
        yield Text(
            inert(drawn(block, min(width, _WIDEST_PROSE) * 2 // 5)),
            no_wrap=True,
            overflow="ellipsis",
        )
        yield Text(inert(block.note), "dim")
    elif isinstance(block, Quotes):
        cases = block.cases[:most]
        for place, case in enumerate(cases):
            yield from _case(case, first=not place)
        yield from _cut(len(cases), block.total, rest)
    elif isinstance(block, Grid):
        if block.title:
            yield Text(inert(block.title), "bold")
        yield from _grids(block, most, width)
        yield from _cut(len(block.rows[:most]), len(block.rows), rest)
        if block.note:
            yield Text(inert(block.note), "dim")


def _cut(shown: int, total: int, rest: str) -> Iterator[Text]:
    if shown < total:
        yield Text(rest_in_export(shown, total, rest), "dim")


def _grids(table: Grid, most: int | None, width: int) -> Iterator[RenderableType]:
    """The table; or, where it is too wide, its columns in groups that each name the rows."""
    rows = [
        [Text(inert(abridged(each.text, _LONGEST_CELL))) for each in row]
        for row in table.rows[:most]
    ]
    needs, headers, is_stacked = [], list(table.columns), table.is_stacked
    for column, header in enumerate(headers):
        cells = max((row[column].cell_len for row in rows), default=0)
        if is_stacked and table.is_numeric(column):
            cells = max(cell_len(line) for row in rows for line in row[column].plain.split("\n"))
            header = headers[column] = "\n".join(heading_lines(header, max(cells, _NARROWEST)))
            for row in rows:
                row[column].highlight_regex(r"\n.*", "dim")
        cells = cells if table.is_numeric(column) else min(cells, _NARROWEST_WORDS)
        word = max((Text(word).cell_len for word in header.split()), default=0)
        needs.append(max(cells, min(word, 2 * _NARROWEST_WORDS)) + 2)
    names = [0]
    for column in range(1, min(_MOST_NAMES, len(needs) - 1)):
        is_a_count = is_stacked and headers[column] in ("n", "Asked")
        if (table.is_numeric(column) and not is_a_count) or sum(needs[: column + 1]) > width / 2:
            break
        names.append(column)
    groups = [names.copy()]
    for column in range(len(names), len(needs)):
        if groups[-1] != names and sum(needs[each] for each in (*groups[-1], column)) > width:
            groups.append(names.copy())
        groups[-1].append(column)
    is_narrowed = not is_stacked and _crowded(table, width)
    for place, group in enumerate(groups):
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column in group:
            numeric = table.is_numeric(column)
            grid.add_column(
                Text(inert(headers[column])),
                justify="right" if numeric else "left",
                overflow="fold",
                width=needs[column] - 2 if numeric and is_narrowed else None,
            )
        for row in rows:
            grid.add_row(*(row[column] for column in group))
        if place:
            yield Text()
        yield grid


def _crowded(table: Grid, width: int) -> bool:
    """Whether headers must wrap. Left alone, Rich would sooner break a figure in two."""
    sample = [[each.text for each in row] for row in table.rows[:MOST_ROWS]]
    return (
        sum(max(map(len, cells)) + 2 for cells in zip(table.columns, *sample, strict=True)) > width
    )


def _case(case: Case, *, first: bool) -> Iterator[RenderableType]:
    if not first:
        yield Text()
    yield Text.assemble(
        (inert(abridged(case.title)), "bold"), (f"  {inert(abridged(case.id))}", "dim")
    )
    for label, fact in case.facts:
        yield Padding(
            Text.assemble((f"{inert(label)}: ", "dim"), inert(abridged(fact))), (0, 2), expand=False
        )
    for label, text in case.panes:
        yield from ([Text(f"  {inert(abridged(label))}", "dim")] if label else [])
        yield Padding(Text(inert(abridged(text)), "italic"), (0, 0, 0, 4), expand=False)
