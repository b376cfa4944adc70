"""`table` and `versus`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blindmark.cli.common import console, print_json, say
from blindmark.cli.options import Early, Json
from blindmark.cli.progress import working
from blindmark.results.selection import Selection

if TYPE_CHECKING:
    from blindmark.report.document import Section

By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME...", help="Break down by model, maker, condition, tag or a kept column."
    ),
]
Rate = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A name from the study's rates, a mark or a tick."),
]
Criterion = Annotated[
    str | None, typer.Option(metavar="NAME", help="This criterion, and not the first.")
]
Condition = Annotated[
    str | None, typer.Option(metavar="NAME", help="This condition, and not the first open one.")
]
Assist = Annotated[
    str | None,
    typer.Option(metavar="JUDGE", help="Carry a person's sample to all rows with this judge."),
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Also write a table (.tex, .md, .csv) or a plot (.pdf, .svg, .png)."
    ),
]


def table(
    by: By = None,
    rate: Rate = None,
    criterion: Criterion = None,
    condition: Condition = None,
    assist: Assist = None,
    out: Out = None,
    json: Json = False,
    early: Early = False,
) -> None:
    """Give one figure for each model or other group, with its interval.

    Example: `blindmark table --by model tag`
    """
    from blindmark.actions import tables

    selection = Selection(by or ["model"], rate, criterion, condition, assist)
    with working("Working out the table") as context:
        found = tables.table(context, selection, out=out, early=early)
    if json:
        return print_json(found)
    from blindmark.report.sections.tables import table_sections

    return _show(table_sections(found), out)


def versus(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL MODEL]", help="With none, every pair is compared."),
    ] = None,
    by: By = None,
    rate: Rate = None,
    criterion: Criterion = None,
    condition: Condition = None,
    assist: Assist = None,
    out: Out = None,
    json: Json = False,
    early: Early = False,
) -> None:
    """Compare models on the questions that they share, and say what can be claimed.

    Example: `blindmark versus`
    """
    from blindmark.actions import tables

    selection = Selection(by or (), rate, criterion, condition, assist)
    with working("Comparing the models") as context:
        found = tables.versus(context, models or (), selection, out=out, early=early)
    if json:
        return print_json(found)
    from blindmark.report.sections.tables import versus_sections

    return _show(versus_sections(found), out)


def _show(sections: list["Section"], out: Path | None) -> None:
    from blindmark.report.render.terminal import print_sections

    print_sections(console(), sections, None)
    if out:
        say(f"\nWrote {out}.")
