"""Sections as Markdown, in which no outside text can become a link, an image, HTML or structure."""

import re
from collections.abc import Iterator, Mapping, Sequence

from blindmark import __version__
from blindmark.report.document import Block, Grid, Paragraph, Plot, Quotes, Section
from blindmark.report.render.axis import drawn
from blindmark.report.render.page import opening
from blindmark.text import inert

_ADDRESS = re.compile(r"://|www\.|\w@|@\w", re.IGNORECASE)
_SIGN = re.compile(r"[\\`*_\[\]<>|&~#${}^]|:(?=[\w+-]+:)")


def render_markdown(
    title: str, sections: list[Section], plots: Mapping[str, tuple[str, str]]
) -> str:
    """`plots` has a caption and a drawing in plain text, by the id of its section."""
    parts = [f"# {escaped(title)}"]
    chapter = title
    for section in sections:
        if (heading := section.chapter or section.title) != chapter:
            parts.append(f"## {escaped(heading)}")
            chapter = heading
        if section.subtitle:
            parts.append(f"### {escaped(section.subtitle)}")
        before = opening(section)
        parts += (part for block in section.blocks[:before] for part in _parts(block))
        if section.id in plots:
            caption, drawing = plots[section.id]
            parts += [f"**{escaped(caption)}**", _fenced(drawing)]
        parts += (part for block in section.blocks[before:] for part in _parts(block))
    return "\n\n".join([*parts, f"Made with blindmark {__version__}."]) + "\n"


def render_table(grid: Grid, limits: Sequence[str] = ()) -> str:
    """One table by itself, with every row."""
    warnings = (part for text in limits for part in _parts(Paragraph(text, "warning")))
    return "\n\n".join([*_table(grid), *warnings]) + "\n"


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
            yield f"#### {escaped(case.title)} ({escaped(case.id)})"
            for label, text in case.panes:
                yield from ([f"**{escaped(label)}**"] if label else [])
                yield f"> {escaped(text)}"
            yield _facts(list(case.facts))
    elif isinstance(block, Plot):
        yield from (f"**{escaped(block.title)}**", _fenced(drawn(block)), escaped(block.note))
    else:
        yield from _table(block)


def _table(table: Grid) -> Iterator[str]:
    if table.title:
        yield f"**{escaped(table.title)}**"
    rule = ["--:" if table.is_numeric(at) else ":--" for at in range(len(table.columns))]
    rows = ([escaped(cell.text) for cell in row] for row in table.rows)
    yield "\n".join(f"| {' | '.join(row)} |" for row in (map(escaped, table.columns), rule, *rows))
    if table.note:
        yield escaped(table.note)
