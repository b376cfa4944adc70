"""`sheet`, `collect`, `guess`, `pilot` and `deal`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from blindmark.cli.common import console, print_json, say, say_next, working
from blindmark.cli.mark import say_who_is_awaited
from blindmark.cli.options import Json
from blindmark.errors import BadInput
from blindmark.text import count, shell_word, some

if TYPE_CHECKING:
    from blindmark.actions.sheets import Issued

_IN_A_BROWSER = "in a web browser, and send back the .marks file that it saves."
_HOW = {".xlsx": "in a spreadsheet program.", ".html": _IN_A_BROWSER, ".htm": _IN_A_BROWSER}


def sheet(
    reader: Annotated[
        str | None, typer.Option("--reader", "-r", metavar="R", help="The reader's name.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="A sheet for each person, in the folder that --out names.")
    ] = False,
    kind: Annotated[
        Literal["sheet", "xlsx", "html"] | None,
        typer.Option("--as", help="The format of the sheets that --all writes."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Where to write it, if not `sheets/R.sheet`. An .xlsx name gives a spreadsheet, "
            "and an .html name a page for any browser.",
        ),
    ] = None,
    sample: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Give only a seeded sample: a count (50), a share (0.25) or a percentage (25%).",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Issue a reader's blind sheet, to mail or to mark here.

    Run it again after more responses arrive, and they are added as a further shuffled batch.

    Example: `blindmark sheet --reader b --out b.xlsx`
    """
    from blindmark.actions.sheets import issue_sheet, issue_sheets

    if everyone == bool(reader) or (sample if everyone else kind):
        raise BadInput(
            "sheet needs either a reader or --all",
            fix="For one reader: blindmark sheet --reader R [--out FILE] [--sample SIZE]\n"
            "For the team: blindmark sheet --all [--out DIR] [--as FORMAT]",
        )
    with working("Preparing the sheet") as context:
        if reader:
            sheets = [issue_sheet(context, reader, out, sample=sample)]
        else:
            sheets = issue_sheets(context, out, kind or "sheet")
    if as_json:
        return print_json(sheets[0] if reader else {"sheets": sheets})
    for issued in sheets:
        _say_issued(issued)
    path = Path(sheets[0].path)
    how = _HOW.get(path.suffix.lower(), "with: blindmark mark {}")
    back = sheets[0].saves_as or path
    if reader:
        how = how.format(shell_word(path.name))
        say(f"Send the reader this file and nothing else. They mark it {how}")
    else:
        say(f"Send each reader their own file and nothing else. They mark it {how.format('FILE')}")
    return say_next(f"collect {shell_word(str(back if reader else path.parent))}")


def _say_issued(issued: "Issued") -> None:
    new = f", {issued.added:,} of them new" if 0 < issued.added < issued.rows else ""
    say(f'{issued.path}: {count(issued.rows, "row")} for reader "{issued.reader}"{new}.', "bold")
    if issued.reused:
        say(f"Their earlier marks are reused for {count(issued.reused, 'unchanged row')}.")
    if issued.masked:
        say(f"A model's or maker's name is hidden in {count(issued.masked, 'response')}.")


def guess(
    reader: Annotated[str, typer.Option("--reader", "-r", metavar="R", help="The reader's name.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Where to write it, in any sheet format."),
    ] = None,
    rows: Annotated[int, typer.Option(metavar="N", min=2, help="How many rows to draw.")] = 40,
    as_json: Json = False,
) -> None:
    """Check the blindfold: have a reader who has handed in guess each response's model.

    It is marked and collected like any sheet. A guess is never a mark.

    Example: `blindmark guess --reader b --out b-sheets.xlsx`
    """
    from blindmark.actions import sheets
    from blindmark.readers.guesses import ASIDE
    from blindmark.sheets.browser.marks_file import saved_name

    with working("Preparing the sheet") as context:
        issued = sheets.guess(context, reader, out, rows=rows)
    if as_json:
        return print_json(issued)
    size = f"{count(issued.rows, 'response')} by {issued.models} models"
    if issued.guessed is not None:
        return say(f'Reader "{reader}" answered on {issued.guessed:,} of {size}.', "bold")
    say(f'{issued.path}: {size}, for reader "{reader}" to guess at.', "bold")
    path = shell_word(issued.path)
    how = _HOW.get(Path(issued.path).suffix.lower(), f"with: blindmark mark {path}")
    say(f"They mark it {how}")
    back = shell_word(saved_name(reader, ASIDE)) if how == _IN_A_BROWSER else path
    return say_next(f"collect {back}")


def collect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Sheets that came back, or a folder of them."),
    ],
    prefer: Annotated[
        bool,
        typer.Option(
            "--prefer", help="Let this copy's marks stand against another's, on the record."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Take back marked sheets. It shows counts, and never a mark.

    If any file is altered, or is another study's, none is taken. Collecting again adds nothing.

    Example: `blindmark collect b.xlsx`
    """
    from blindmark.actions import sheets

    with working("Collecting") as context:
        collection = sheets.collect(context, files, prefer=prefer)
    if as_json:
        return print_json(collection)
    readers = {each.reader: each for each in collection.readers}
    for each in collection.sheets:
        new = count(each.entries, "new entry", "new entries") if each.entries else "nothing new"
        say(f'{each.path}: {new} from reader "{each.reader}".', "bold")
        if each.guesses is not None:
            say(f"  It is their blinding check, with {count(each.guesses, 'row')} guessed.")
        elif stands := readers.get(each.reader):
            state = "handed in" if stands.handed_in else "not handed in"
            say(f"  {stands.marked:,} of {count(stands.rows, 'row')} marked; {state}.")
            if each.handed_in and not stands.handed_in:
                say("  There are newer rows: issue the sheet again to add them.")
        if each.conflicts:
            say(f"  {each.conflict_in_words(preferred=prefer)}")
        if each.asked_again:
            say(f"  {each.asked_again_in_words()}")
        if each.late:
            say(f"  {each.late:,} came after unblinding: listed as late, and not the result.")
    say_who_is_awaited(collection.waiting)
    return say_next(collection.next)


def pilot(
    rows: Annotated[
        int | None, typer.Option(metavar="N", help="Start a round of this many rows.")
    ] = None,
    set_aside: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="Make a pilot of this share of the questions, marks and all."
        ),
    ] = None,
    end: Annotated[bool, typer.Option("--end", help="End the open round.")] = False,
    early: Annotated[
        bool, typer.Option("--early", help="With --end: though some have not handed in.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have everyone mark the same rows first, to settle the guidance.

    Once all have handed in, `review` shows the disagreements with no model named. The rows are
    left out of the results. With imported marks, `--set-aside 0.2` makes one to tune a judge on.

    Example: `blindmark pilot --rows 30`
    """
    from blindmark.actions import sheets

    if end + (rows is not None) + (set_aside is not None) != 1 or (early and not end):
        raise BadInput(
            "pilot needs either --rows or --end, or else --set-aside",
            fix="Start a round: blindmark pilot --rows 30\nEnd it: blindmark pilot --end",
        )
    if set_aside is not None:
        with working("Drawing the questions") as context:
            aside = sheets.set_aside(context, set_aside)
        if as_json:
            return print_json(aside)
        marked = f"{count(aside.rows, 'row')} with the marks of {some(aside.readers)}"
        say(f"Pilot round {aside.round}: {marked}. They are left out of the results.", "bold")
        return say("Tune a judge on them: blindmark judge --reader R --pilot, then blindmark bench")
    if rows is not None:
        with working("Drawing the rows") as context:
            started = sheets.start_pilot(context, rows)
        if as_json:
            return print_json(started)
        who = ", ".join(started.readers)
        say(f"Pilot round {started.round}: the same {count(rows, 'row')} for {who}.", "bold")
        return say_next("sheet --all")
    with working("Ending the round") as context:
        ended = sheets.end_pilot(context, early=early)
    if as_json:
        return print_json(ended)
    from blindmark.analyses.pilots import pilot_blocks
    from blindmark.report.document import section
    from blindmark.report.render.terminal import print_sections

    print_sections(console(), [section("pilot", "The pilot round is over", *pilot_blocks(ended))])
    say("\nRevise the guidance if need be. Then hold another round, or start the main one.")
    return say_next("sheet --all")


def deal(
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="R", help="Deal this reader's unmarked rows to the others."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Deal the rows out among the readers, after one has left or joined.

    Collect their sheets first: a row that is marked never moves.

    Example: `blindmark deal --without eve`
    """
    from blindmark.actions import sheets

    with working("Dealing") as context:
        dealt = sheets.deal(context, without=without or ())
    if as_json:
        return print_json(dealt)
    say("Dealt." if dealt.added else "There was nothing to deal.", "bold")
    for each in dealt.readers:
        change = dealt.added.get(each.reader, 0) - dealt.taken.get(each.reader, 0)
        state = [f"{each.reader}: {count(each.rows, 'row')}", f" ({change:+,})" if change else ""]
        say(f"  {''.join(state)}, {each.marked:,} marked{'; has left' * each.left}.")
    return say_next("sheet --all" if dealt.added else "status")
