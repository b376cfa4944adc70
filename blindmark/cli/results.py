"""`stats`, `report`, `table` and `versus`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from blindmark.analyses.selection import Selection
from blindmark.cli.common import console, print_json, say, working
from blindmark.cli.options import Criterion, Early, Json, Rate
from blindmark.errors import BadInput


def stats(
    json: Json = False,
    early: Early = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SECTION", help="Print only this section, such as summary or models."),
    ] = None,
    paired: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FIRST SECOND", help="Compare these two conditions instead."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Print every section that applies.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="As --full, and cut no long list short.")
    ] = False,
) -> None:
    """Show the results under every reader's marks, once all have handed in.

    With no option it prints two screens at most.

    Example: `blindmark stats --only summary`
    """
    from blindmark.actions import results
    from blindmark.cli.brief import print_brief

    if not (json or only or full or everything):
        return print_brief(paired, early=early)
    with working("Working out the results") as context:
        found = results.stats(context, paired=paired, everything=everything, early=early)
    if json:
        return print_json(found)
    from blindmark.report.render.terminal import MOST_ROWS, print_sections
    from blindmark.results import outline

    if only:
        shown = outline.chosen_sections(found, only)
    else:
        shown = outline.worth_reading(found)
        # In a terminal the top has scrolled away by the end, so the summary is said again.
        shown += shown[: console().is_terminal]
    return print_sections(console(), shown, None if everything else MOST_ROWS)


def report(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ending in .html or .md.")],
    datasheet: Annotated[
        bool, typer.Option("--datasheet", help="Write the Human Evaluation Datasheet instead.")
    ] = False,
    early: Early = False,
) -> None:
    """Write the results as one self-contained web page, or as Markdown.

    Example: `blindmark report report.html`
    """
    from blindmark.actions import results

    with working("Writing the report") as context:
        results.report(context, file, datasheet=datasheet, early=early)
    say(f"Wrote {file}.")


if TYPE_CHECKING:
    from blindmark.report.document import Section

By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME...", help="Break down by model, maker, condition, tag or a kept column."
    ),
]
Condition = Annotated[
    str | None, typer.Option(metavar="NAME", help="This condition, and not the first open one.")
]
Assist = Annotated[
    str | None,
    typer.Option(metavar="JUDGE", help="Carry a person's sample to all rows with this judge."),
]
Every = Annotated[
    int | None,
    typer.Option(metavar="K", help="The chance that K tries at a question are all right."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="Only rows with this model, maker, condition, tag or kept value."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Also write a table (.tex, .md, .csv) or a plot (.pdf, .svg, .png)."
    ),
]


def table(
    by: By = None,
    where: Where = None,
    rate: Rate = None,
    criterion: Criterion = None,
    condition: Condition = None,
    assist: Assist = None,
    every: Every = None,
    out: Out = None,
    json: Json = False,
    early: Early = False,
) -> None:
    """Give one figure for each model or other group, with its interval.

    Example: `blindmark table --by model tag`
    """
    from blindmark.actions import results

    selection = Selection(
        by or ["model"], rate, criterion, condition, assist, every, where=_pairs(where)
    )
    with working("Working out the table") as context:
        found = results.table(context, selection, out=out, early=early)
    if json:
        return print_json(found)
    from blindmark.analyses.models.commands import table_sections

    return _show(table_sections(found), out)


def versus(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL MODEL]", help="With none, every pair is compared."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Compare each other model with this one.")
    ] = None,
    by: By = None,
    where: Where = None,
    rate: Rate = None,
    criterion: Criterion = None,
    condition: Condition = None,
    assist: Assist = None,
    every: Every = None,
    fail_if: Annotated[
        Literal["lower", "higher"] | None,
        typer.Option(help="Exit 1 on this call, and 3 if none can be made yet."),
    ] = None,
    out: Out = None,
    json: Json = False,
    early: Early = False,
) -> None:
    """Compare models on the questions that they share, and say what can be claimed.

    Example: `blindmark versus`
    """
    from blindmark.actions import results

    selection = Selection(
        by or (), rate, criterion, condition, assist, every, against, _pairs(where)
    )
    with working("Comparing the models") as context:
        found = results.versus(
            context, models or (), selection, out=out, early=early, to_check=bool(fail_if)
        )
    from blindmark.analyses.models.commands import failure, versus_sections

    if json:
        print_json(found)
    else:
        _show(versus_sections(found), out)
    if fail_if and (error := failure(found, fail_if)):
        raise error


def _pairs(where: list[str] | None) -> list[tuple[str, str]]:
    pairs = [(name, value) for name, _, value in (each.partition("=") for each in where or ())]
    if not all(name.strip() and value.strip() for name, value in pairs):
        raise BadInput("--where takes a name and a value", fix="For example: --where tag=health")
    return pairs


def _show(sections: list["Section"], out: Path | None) -> None:
    from blindmark.report.render.terminal import print_sections

    print_sections(console(), sections, None)
    if out:
        say(f"\nWrote {out}.")
