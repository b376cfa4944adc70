"""`agree`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from blindmark.cli.common import console, print_json, working
from blindmark.cli.options import Encoding, Json, Worksheet, options_of


def agree(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each case.")],
    columns: Annotated[
        list[str], typer.Argument(metavar="COLUMN...", help="Each reader's column of marks.")
    ],
    with_: Annotated[
        list[Path] | None, typer.Option("--with", metavar="FILE", help="Another reader's file.")
    ] = None,
    on: Annotated[
        list[str] | None, typer.Option(metavar="KEY...", help="The columns that join the files.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A word that means no mark.")
    ] = None,
    weights: Annotated[
        Literal["linear", "quadratic"] | None,
        typer.Option(help="For marks on a scale: weighted kappa, and ordinal alpha."),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="MARK,MARK,...", help="The scale, from lowest to highest.")
    ] = None,
    id: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names each row.")
    ] = None,
    question: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Resample rows that share this column as one unit."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of kappa's interval.")] = 1,
    encoding: Encoding = None,
    worksheet: Worksheet = None,
    json: Json = False,
) -> None:
    """Measure agreement between columns of marks in any table, with no study.

    With a file for each reader: `blindmark agree ann.csv mark --with bob.csv --on id`

    Example: `blindmark agree marks.csv ann bob`
    """
    from blindmark.actions import agree as action
    from blindmark.analyses.agreement import table_document
    from blindmark.report.render.terminal import print_sections

    told = options_of(ctx, "file", "with_")
    told["order"] = order.split(",") if order else ()
    with working("Comparing") as context:
        agreement = action.agree(context, [file, *(with_ or ())], **told)
    if json:
        print_json(agreement)
    else:
        sections = table_document(agreement, "questions" if question else "rows")
        print_sections(console(), sections, rest="--json lists them all.")
