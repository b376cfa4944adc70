"""`mark`, `review` and `demo`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from blindmark.actions import screens
from blindmark.cli.common import FOLDER, console, plain_context, say, say_next, typed, working
from blindmark.cli.mark import run_mark
from blindmark.cli.options import Early

_JOB = """
Two language models each answered six questions that have a well-known wrong answer. You will see \
the twelve answers shuffled, with no model's name, and press one key for each: does it give the \
checked answer, the myth, or neither? It takes about three minutes.

The other reader, a model, has marked them already. At the end you see how far you two agree, \
and which model did better.
"""


def mark(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A sheet that you were sent.")
    ] = None,
    reader: Annotated[
        str | None,
        typer.Option("--reader", "-r", metavar="R", help="Mark as this reader of the study."),
    ] = None,
) -> None:
    """Mark a sheet on the marking screen.

    Digits mark in rubric order, `u` undoes, `?` shows the rubric and every key, `q` quits, and
    Enter hands in a full sheet. Each mark is saved at once, so stop whenever you like.

    Example: `blindmark mark --reader a`
    """
    run_mark(file, reader)


def review(
    early: Early = False,
    hide: Annotated[
        bool, typer.Option("--hide", help="Open with models and conditions hidden, as `h` does.")
    ] = False,
    pilot: Annotated[
        int | None,
        typer.Option(metavar="ROUND", help="Show this finished pilot round. It unblinds nothing."),
    ] = None,
) -> None:
    """Browse disagreements, pairs and tables, once all have handed in. No mark can be changed.

    Example: `blindmark review`
    """
    screens.review(plain_context(), early=early, pilot=pilot, hidden=hide)


def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to keep the demo's study.")
    ] = Path("blindmark-demo"),
) -> None:
    """Try a whole small study, with no key and no network.

    You mark twelve real answers beside a bundled, model-labelled second reading, and then see the
    results. Quit at any point, and the same command carries on.

    Example: `blindmark demo`
    """
    FOLDER.set(FOLDER.get() / folder)
    shown = screens.demo(plain_context(), working, _introduce)
    if shown.results:
        from blindmark.report.render.terminal import print_sections
        from blindmark.results.brief import demo_sections

        print_sections(console(), demo_sections(shown.results))
        say(f"\nThe report page is {shown.report}. Open it in a browser.", "bold")
        say(f"Where you differed: {typed('review')}")
        say(f"Check the record:   {typed('verify')}")
        say("Your own study:     blindmark init DIR --kind correctness")
    elif shown.sitting:
        say("Your marks are saved. Run the same command to carry on.")
    else:
        say(f"The demo is set up in {FOLDER.get()}. Marking it needs a terminal.")
        say_next(f"mark --reader {shown.reader}")


def _introduce() -> None:
    say("You are one of two readers in a small study.", "bold")
    console().print(_JOB, width=min(console().width, 80))
    with suppress(EOFError):
        input("Press Enter to begin. ")
    say()
