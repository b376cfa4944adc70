"""Sections as one self-contained web page."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import accumulate, takewhile
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindmark import __version__
from blindmark.files.web import policy_source
from blindmark.report.document import Cell, Grid, Paragraph, Section
from blindmark.report.render.axis import Axis
from blindmark.report.render.pictures import marked
from blindmark.text import inert

_SHADES = 4
_MOST_OPEN = 3  # tables and plots of a section
_LONG = 15  # rows, past which a list is folded
_WORDY = 24  # characters, past which a cell may break anywhere
# In ems. `page.css` has a class for each width.
_WIDTHS = (18, 22, 25, 32, 40, 47, 54, 99)
_CHARACTER, _PADDING, _WORDY_WIDTH = 0.62, 0.9, 9


def render_page(title: str, sections: list[Section], figures: Mapping[str, str]) -> str:
    """A page whose text is all escaped. `figures` has trusted markup, by the id of its section.

    The page's policy blocks `style` attributes, so a figure takes its colours from attributes such
    as fill="var(--first)". The variables are at the top of `templates/page.css`.
    """
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {policy_source(style)}; "
        f"script-src {policy_source(script)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return render(
        "page.html",
        title=title,
        sections=sections,
        figures={id: Markup(figure) for id, figure in figures.items()},
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
        version=__version__,
    )


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("blindmark.report.render"),
        autoescape=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"long": _LONG, "wordy": _is_wordy, "width": _width, "unfolded": _unfolded}
    templates.globals |= {"opening": opening, "shade": _shade, "axis_of": Axis.of}
    templates.filters["marked"] = marked
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates


def _asset(name: str) -> str:
    return (files("blindmark.report.render") / "templates" / name).read_text(encoding="utf-8")


def opening(section: Section) -> int:
    """How many of a section's blocks come before its figure."""
    plain = takewhile(lambda b: isinstance(b, Paragraph) and b.tone != "warning", section.blocks)
    return len(list(plain))


def _unfolded(section: Section) -> int:
    """How many of a section's blocks are shown before a fold takes the rest."""
    figures = [*accumulate(int(not isinstance(each, Paragraph)) for each in section.blocks)]
    if section.folded or not section.chapter or max(figures) <= _MOST_OPEN + 1:
        return len(figures)
    return figures.index(_MOST_OPEN) + 1


def _is_wordy(text: str) -> bool:
    return any(len(line) > _WORDY for line in text.split("\n"))


def _width(table: Grid) -> int:
    """The least room in which the table can be set in columns, rounded up."""
    needed = 0.0
    for column, heading in enumerate(table.columns):
        texts = {line for row in table.rows for line in row[column].text.split("\n")}
        short = [text for text in texts if not _is_wordy(text)]
        whole = short if table.is_numeric(column) else " ".join(short).split()
        longest = _CHARACTER * max(map(len, [*heading.split(), *whole]), default=0)
        needed += max(longest + _PADDING, _WORDY_WIDTH if len(short) < len(texts) else 0)
    return next((each for each in _WIDTHS if needed <= each), _WIDTHS[-1])


def _shade(table: Grid, cell: Cell) -> int:
    """How deeply a count in a confusion table is shaded: from 0 for none, up to 4 for the most."""
    counts = [each.value for row in table.rows for each in row if isinstance(each.value, int)]
    if not (isinstance(cell.value, int) and cell.value):
        return 0
    return 1 + int((_SHADES - 1) * (cell.value / max(counts)) ** 0.5)
