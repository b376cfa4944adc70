"""Sections as one self-contained web page."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blindmark import __version__
from blindmark.files.web import policy_source
from blindmark.report.document import Cell, Grid, Paragraph, Section, rest_in_export
from blindmark.report.render.axis import Axis
from blindmark.report.render.pictures import marked
from blindmark.text import inert

MOST_ROWS = 500
_SHADES = 4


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
        sections=[each for each in sections if not each.reason],
        passed_over=[each for each in sections if each.reason],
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
    templates.globals |= {"most_rows": MOST_ROWS, "rest_in_export": rest_in_export}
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


def _shade(table: Grid, cell: Cell) -> int:
    """How deeply a count in a confusion table is shaded: from 0 for none, up to 4 for the most."""
    counts = [each.value for row in table.rows for each in row if isinstance(each.value, int)]
    if not (isinstance(cell.value, int) and cell.value):
        return 0
    return 1 + int((_SHADES - 1) * (cell.value / max(counts)) ** 0.5)
