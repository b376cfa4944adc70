"""The work of `mark`, apart from Typer, so that the first row comes sooner."""

from pathlib import Path

from blindmark.cli.common import say, say_next
from blindmark.errors import BadInput
from blindmark.text import count


def run_mark(file: Path | None, reader: str | None) -> None:
    from blindmark.actions.screens import mark_as, mark_file
    from blindmark.cli.common import plain_context, working

    if file and not reader:
        sitting = mark_file(plain_context(), file)
    elif reader and not file:
        sitting = mark_as(plain_context(), reader, working)
    else:
        raise BadInput(
            "mark needs either a sheet or a reader",
            fix="With a sheet that you were sent: blindmark mark FILE\n"
            "In a study's folder: blindmark mark --reader R",
        )
    state = "Handed in" if sitting.handed_in else "Saved"
    say(f"{state}: {sitting.marked:,} of {count(sitting.rows, 'row')} marked.", "bold")
    if sitting.marked == sitting.rows and not sitting.handed_in:
        say("It is not handed in yet: open it again and press Enter.")
    if sitting.waiting is not None:
        say_who_is_awaited(sitting.waiting)
    if sitting.next:
        say_next(sitting.next)
    else:
        say(f"Send {sitting.path} back to the researcher.")


def say_who_is_awaited(waiting: list[str]) -> None:
    say(f"Yet to hand in: {', '.join(waiting)}." if waiting else "Every reader has handed in.")
