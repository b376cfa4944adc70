"""`export`, `verify` and `backup`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from blindmark.cli.common import console, print_json, say, say_next, working
from blindmark.cli.options import Early, Json
from blindmark.text import count, shell_word

_COLOURS = {"pass": "green", "FAIL": "bold red"}


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    early: Early = False,
    json: Json = False,
) -> None:
    """Write the whole record as CSV and JSON, with a verifier that needs only Python.

    Example: `blindmark export published`
    """
    from blindmark.actions import proof

    with working("Exporting") as context:
        exported = proof.export(context, folder, early=early)
    if json:
        print_json(exported)
        return
    say(f"Wrote {count(len(exported.files), 'file')} to {folder}.")
    if exported.sealed_questions:
        say(f"The wording of {count(exported.sealed_questions, 'sealed question')} is withheld.")
    say(f"Fingerprint of the manifest, to publish with it: {exported.fingerprint}")
    say_next(f"verify {shell_word(folder)}")


def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A study or an export, if not the current folder."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also check that this report follows from the records."),
    ] = None,
    json: Json = False,
) -> None:
    """Check the records, the seal, the sheets and the figures. Exits 1 if any check fails.

    Example: `blindmark verify published`
    """
    from dataclasses import asdict

    from blindmark.actions import proof

    with working("Verifying") as context:
        verdict = asdict(proof.verify(context, folder, report=report))
    (print_json if json else _print_verdict)(verdict)
    raise typer.Exit(0 if verdict["passed"] else 1)


def _print_verdict(verdict: dict[str, Any]) -> None:
    from rich.table import Table
    from rich.text import Text

    from blindmark.proof.verifier.checks import lines_of, summary_of

    grid = Table.grid(padding=(0, 2))
    for column in ("status", "label", "detail"):
        grid.add_column(no_wrap=column != "detail", overflow="fold")
    for status, label, detail in lines_of(verdict):
        if console().is_terminal:
            grid.add_row(
                Text(status, _COLOURS.get(status, "yellow")), Text(label, "bold"), Text(detail)
            )
        else:  # one line for each check, however long, for scripts and logs
            say(f"{status:16}{label:14}{detail}")
    if grid.rows:
        console().print(grid)
    say(f"\n{summary_of(verdict)}", "bold")


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: Json = False,
) -> None:
    """Copy the whole study, even while a run or marking is going on.

    Example: `blindmark backup ../backups/monday`
    """
    from blindmark.actions.backup import backup

    with working("Copying") as context:
        made = backup(context, folder)
    if as_json:
        return print_json(made)
    say(f"Copied {count(len(made.files), 'file')} to {made.folder}.", "bold")
    return say("It is a study like any other, and holds the key: keep it from the readers.")
