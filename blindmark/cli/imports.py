"""`import responses`, `import pairs`, `import marks` and `import batch`."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blindmark.cli.common import print_json, say, say_next, working
from blindmark.cli.options import Encoding, Json, Listing, Worksheet, options_of
from blindmark.errors import BadInput
from blindmark.text import count, storable

if TYPE_CHECKING:
    from blindmark.files.tables.columns import Mapping

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode="markdown")
_ASSIGNED = {
    "columns": "--col",
    "fixed": "--set",
    "rename_readers": "--rename-reader",
    "rename_marks": "--rename-mark",
    "judges": "--judge",
}
_MAY_BE_EMPTY = ("--col", "--rename-mark")


def _repeatable(flag: str, metavar: str, help: str, panel: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel=panel)


Texts = list[str] | None
File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines, xlsx or a tool's output."),
]
Col = Annotated[
    Texts,
    _repeatable(
        "--col", "FIELD=HEADER", "A field's column. With no header, it has none.", "Columns"
    ),
]
Set = Annotated[Texts, _repeatable("--set", "FIELD=VALUE", "Fill a missing column.", "Columns")]
Marks = Annotated[
    Texts, _repeatable("--marks", "[READER=]HEADER", "A column of one reader's marks.", "Marks")
]
RenameReader = Annotated[
    Texts, _repeatable("--rename-reader", "OLD=NEW", "The study's name for a reader.", "Marks")
]
RenameMark = Annotated[
    Texts, _repeatable("--rename-mark", "OLD=NEW", "The rubric's name for a mark.", "Marks")
]
Judge = Annotated[
    Texts, _repeatable("--judge", "READER=MODEL", "Say that a reader is a model.", "Marks")
]
Keep = Annotated[
    Texts, _repeatable("--keep", "[NAME=]HEADER", "Keep a column, for breakdowns.", "Columns")
]
SplitReasoning = Annotated[
    bool | None,
    typer.Option(
        "--split-reasoning/--keep-reasoning",
        help="Store reasoning apart, as is usual, or leave it for readers to see.",
    ),
]
Literally = Annotated[
    bool, typer.Option("--literal", help="Take cells such as #NAME? and nan as what was written.")
]
AddReaders = Annotated[
    bool, typer.Option("--add-readers", help="Write the file's readers into the study file.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check and preview, and add nothing.")]


@app.callback()
def _import() -> None:
    """Bring in responses, pairs or marks from a file.

    Example: `blindmark import responses responses.csv`
    """


@app.command(cls=Listing)
def responses(
    ctx: typer.Context,
    file: File,
    columns: Col = None,
    fixed: Set = None,
    marks: Marks = None,
    rename_readers: RenameReader = None,
    rename_marks: RenameMark = None,
    judges: Judge = None,
    add_readers: AddReaders = False,
    keep: Keep = None,
    metrics: Annotated[
        Texts, _repeatable("--metric", "[NAME=]HEADER", "A column of automatic scores.", "Columns")
    ] = None,
    models: Annotated[
        Texts, _repeatable("--models", "HEADER...", "A column for each model.", "Columns")
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Option("--with", metavar="FILE", help="A batch's input, or MT-Bench's questions."),
    ] = None,
    new_run: Annotated[
        bool | None,
        typer.Option(
            "--new-run/--same-run",
            help="Rows that repeat an earlier file's text are further repetitions, or are those "
            "same responses.",
        ),
    ] = None,
    literal: Literally = False,
    split_reasoning: SplitReasoning = None,
    encoding: Encoding = None,
    worksheet: Worksheet = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Add responses from a table, from conversations, or from an evaluation tool's output.

    Rows that the study already has are passed over. One bad row refuses the whole file.

    Example: `blindmark import responses answers.csv --col response=Reply --set model=smol`
    """
    from blindmark.actions.imports import import_responses

    _run(import_responses, ctx, file, json)


@app.command()
def pairs(
    ctx: typer.Context,
    file: File,
    columns: Col = None,
    fixed: Set = None,
    marks: Marks = None,
    rename_readers: RenameReader = None,
    rename_marks: RenameMark = None,
    judges: Judge = None,
    add_readers: AddReaders = False,
    keep: Keep = None,
    literal: Literally = False,
    split_reasoning: SplitReasoning = None,
    encoding: Encoding = None,
    worksheet: Worksheet = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Add ready-made pairs, to be read side by side.

    Each row has a question or item, response_a, response_b, model_a and model_b. A column of marks
    holds a, b, tie or the winning model's name.

    Example: `blindmark import pairs pairs.csv --marks ann`
    """
    from blindmark.actions.imports import import_pairs

    _run(import_pairs, ctx, file, json)


@app.command("marks")
def marks_(
    ctx: typer.Context,
    file: File,
    columns: Col = None,
    fixed: Set = None,
    marks: Marks = None,
    rename_readers: RenameReader = None,
    rename_marks: RenameMark = None,
    judges: Judge = None,
    add_readers: AddReaders = False,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="Declare that the rows were drawn at random.")
    ] = False,
    skip_unmatched: Annotated[
        bool, typer.Option("--skip-unmatched", help="Leave out rows that match no response.")
    ] = False,
    encoding: Encoding = None,
    worksheet: Worksheet = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Add marks from a table, or from Label Studio, Potato or doccano.

    Rows are matched to responses by id, or else by item and response text. Each reader in the file
    counts as handed in.

    Example: `blindmark import marks marks.csv`
    """
    from blindmark.actions.imports import import_marks

    _run(import_marks, ctx, file, json)


def _assignments(flag: str, texts: Texts, *, may_be_empty: bool = False) -> dict[str, str]:
    given: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in storable(text).partition("="))
        if not (name and equals and (value or may_be_empty)):
            cause = f'{flag} needs two parts joined by =, and got "{text}"'
            raise BadInput(cause, fix="--help shows the form. Put it in quotes if it has spaces.")
        if given.setdefault(name, value) != value:
            raise BadInput(f'{flag} is given twice for "{name}"', fix="Keep one.")
    return given


def _run(action: Callable[..., object], ctx: typer.Context, file: Path, json: bool) -> None:
    from blindmark.imports.options import Options

    given = options_of(ctx, "file")
    for name, flag in _ASSIGNED.items():
        given[name] = _assignments(flag, given.get(name), may_be_empty=flag in _MAY_BE_EMPTY)
    options = Options(**given)
    show = None if json else partial(_show, preview=options.dry_run)
    with working("Reading") as context:
        imported = action(context, file, options, show)
    if json:
        return print_json(imported)
    say(str(imported))
    if options.dry_run:
        return say("Nothing was written. To import it, run this again without --dry-run.")
    return say_next("status")


def _show(mapping: "Mapping", *, preview: bool) -> None:
    """The columns, and perhaps the first row, without anything that a reader wrote."""
    from blindmark.study.spellings import RESPONSES

    table = mapping.table
    say(f"Reading {table.path}" + (f", from {table.tool}" if table.tool else ""))
    say("\n".join(mapping.lines()))
    if preview and (first := next(table.rows, None)):
        table.rows = chain([first], table.rows)
        say(f"{table.unit.capitalize()} {first[0]}:")
        for name in mapping.used:
            if name in RESPONSES.spellings or RESPONSES.numbered_name(name):
                text = " ".join(first[1][mapping.columns[name]][:200].split())
                say(f"  {name:<17} {text[:60]}{'…' if len(text) > 60 else ''}")


@app.command()
def batch(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The batch's results or errors.")],
    json: Json = False,
) -> None:
    """Read back the results of a file that `run --batch` wrote, in any order, errors included.

    Example: `blindmark import batch results.jsonl`
    """
    from blindmark.actions import asks

    with working("Importing") as context:
        imported = asks.import_batch(context, file)
    if json:
        return print_json(imported)
    classes = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in imported.added.items())
    say(f"Imported {count(sum(imported.added.values()), 'result')}{classes and ': '}{classes}.")
    if imported.known:
        say(f"Passed over {imported.known:,} that had been imported before.")
    if imported.superseded:
        say(f"Passed over {imported.superseded:,} whose ask already has its response.")
    if imported.to_ask:
        say(f"Still to ask: {imported.to_ask:,}.")
    return say_next("status")
