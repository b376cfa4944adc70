"""Sections as Markdown, in which no outside text can become a link, an image, HTML or structure."""

import re
from collections.abc import Iterator, Mapping, Sequence

from blindmark import __version__
from blindmark.report.document import Block, Grid, Paragraph, Plot, Quotes, Section, rest_in_export
from blindmark.report.render.axis import drawn
from blindmark.report.render.page import MOST_ROWS, opening
from blindmark.text import inert

_ADDRESS = re.compile(r"://|www\.|\w@|@\w", re.IGNORECASE)
_SIGN = re.compile(r"[\\`*_\[\]<>|&~#${}^]|:(?=[\w+-]+:)")


def render_markdown(
    title: str, sections: list[Section], plots: Mapping[str, tuple[str, str]]
) -> str:
    """`plots` has a caption and a drawing in plain text, by the id of its section."""
    parts = [f"# {escaped(title)}"]
    for section in (each for each in sections if not each.reason):
        if section is not sections[0] or section.title != title:
            parts.append(f"## {escaped(section.title)}")
        before = opening(section)
        parts += (part for block in section.blocks[:before] for part in _parts(block))
        if section.id in plots:
            caption, drawing = plots[section.id]
            parts += [f"**{escaped(caption)}**", _fenced(drawing)]
        parts += (part for block in section.blocks[before:] for part in _parts(block))
    if passed_over := [(each.title, each.reason) for each in sections if each.reason]:
        parts += ["## What does not apply", _facts(passed_over)]
    return "\n\n".join([*parts, f"Made with blindmark {__version__}."]) + "\n"


def render_table(grid: Grid, limits: Sequence[str] = ()) -> str:
    """One table by itself, with every row."""
    warnings = (part for text in limits for part in _parts(Paragraph(text, "warning")))
    return "\n\n".join([*_table(grid, len(grid.rows)), *warnings]) + "\n"


def escaped(text: str) -> str:
    r"""Text for one line of Markdown. An address goes in a code span, where no site links it.

    >>> print(escaped("2*3 | [a](b)\nsee www.example.org"))
    2\*3 \| \[a\](b)<br>see `www.example.org`
    """
    pieces = re.split(r"([\s`|]+)", inert(text).strip())
    safe = "".join(
        f"`{piece}`" if _ADDRESS.search(piece) else _SIGN.sub(r"\\\g<0>", piece) for piece in pieces
    )
    safe = re.sub(r"^(\d*)([-+=.)])(?=[-=\s]|$)", r"\1\\\2", safe)
    return re.sub(r"\n( *)", lambda line: "<br>" + "&nbsp;" * len(line[1]), safe)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{inert(text)}\n{fence}"


def _facts(facts: list[tuple[str, str]]) -> str:
    return "\n".join(f"- **{escaped(label)}**: {escaped(fact)}" for label, fact in facts)


def _parts(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        forms = {"lead": "**{}**", "warning": "⚠ {}"}
        yield forms.get(block.tone, "{}").format(escaped(block.text))
    elif isinstance(block, Quotes):
        for case in block.cases:
            yield f"### {escaped(case.title)} ({escaped(case.id)})"
            for label, text in case.panes:
                yield from ([f"**{escaped(label)}**"] if label else [])
                yield f"> {escaped(text)}"
            yield _facts(list(case.facts))
        if len(block.cases) < block.total:
            yield rest_in_export(len(block.cases), block.total)
    elif isinstance(block, Plot):
        yield from (f"**{escaped(block.title)}**", _fenced(drawn(block)), escaped(block.note))
    else:
        yield from _table(block)


def _table(table: Grid, most: int = MOST_ROWS) -> Iterator[str]:
    if table.title:
        yield f"**{escaped(table.title)}**"
    rule = ["--:" if table.is_numeric(at) else ":--" for at in range(len(table.columns))]
    rows = ([escaped(cell.text) for cell in row] for row in table.rows[:most])
    yield "\n".join(f"| {' | '.join(row)} |" for row in (map(escaped, table.columns), rule, *rows))
    if len(table.rows) > most:
        yield rest_in_export(most, len(table.rows))
    if table.note:
        yield escaped(table.note)
