"""`judge`, `bench` and `qualify`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blindmark.cli.common import console, plain_context, print_json, say, say_next, working
from blindmark.cli.options import Criterion, Json, Now, Reader, Wait
from blindmark.errors import BadInput
from blindmark.text import count, shell_word

if TYPE_CHECKING:
    from blindmark.db.qualification import Qualification
    from blindmark.sheets.sheet import Sheet


def judge(
    reader: Reader,
    sample: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Read only a seeded sample: 50, 0.25 or 25%.")
    ] = None,
    reserve: Annotated[
        bool, typer.Option("--reserve", help="Let the reserve model take over now.")
    ] = False,
    hand_in: Annotated[
        bool, typer.Option("--hand-in", help="Ask nothing, and hand in with rows unmarked.")
    ] = False,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Read only the pilots' rows, to tune the judge.")
    ] = False,
    wait: Wait = False,
    now: Now = False,
    as_json: Json = False,
) -> None:
    """Have a model read a blind sheet, as the reader that `[judges.R]` describes.

    It carries on where it stopped. A reply that names no mark leaves its row unmarked. The reserve,
    if there is one, reads what the judge could not, unless the judge is only waiting for a quota.
    A change to its prompt, its model or the rubric makes a new version, which reads afresh.

    Example: `blindmark judge --reader b`
    """
    from blindmark.actions import judges

    with working() as context:
        done = judges.judge(
            context,
            reader,
            sample=sample,
            reserve=reserve,
            hand_in=hand_in,
            pilot=pilot,
            wait=wait,
            now=now,
        )
    if as_json:
        models = [{"model": each.model.model, "ended": each.ended} for each in done.passes]
        counts = {"rows": done.rows, "marked": done.marked, "handed_in": done.handed_in}
        who = {"reader": reader, "version": done.version, "labelled": "model-labelled"}
        print_json({**who, **counts, "models": models})
    else:
        for each in done.passes:
            say(each.summary)
        state = "Handed in" if done.handed_in else "Saved"
        state += f", as version {done.version}" if pilot or done.version > 1 else ""
        say(f"{state}: {done.marked:,} of {count(done.rows, 'row')} model-labelled.", "bold")
    if done.error:
        raise done.error
    if not as_json:
        say_next("bench" if pilot else "status")


def bench(
    criterion: Criterion = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the metrics' plot: .pdf, .svg or .png."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show up to 1,000 rows on which a judge differs.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Set each version of each judge, and each metric, against the people.

    It uses finished pilots, and marks that have been looked at already, so it unblinds nothing.

    Example: `blindmark bench`
    """
    from blindmark.actions import judges

    with working("Comparing with the people") as context:
        found = judges.bench(context, criterion=criterion, out=out)
    if as_json:
        return print_json(found)
    from blindmark.analyses.bench_tables import bench_sections
    from blindmark.report.render.terminal import print_sections

    print_sections(console(), bench_sections(found, None if everything else 10), None)
    return say(f"\nWrote {out}.") if out else None


def qualify(
    reader: Reader,
    plants: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own plants: columns item, response and mark."),
    ] = None,
    rows: Annotated[
        int, typer.Option(min=2, max=1000, metavar="N", help="How many plants to build.")
    ] = 20,
    practice: Annotated[
        bool, typer.Option("--practice", help="Show the intended mark after each row. No record.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a test to mail: .sheet, .html or .xlsx."),
    ] = None,
    collect: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Grade a mailed test that came back.")
    ] = None,
    reserve: Annotated[bool, typer.Option("--reserve", help="Test the reserve model.")] = False,
    wait: Wait = False,
    now: Now = False,
    as_json: Json = False,
) -> None:
    """Test a reader, person or model, on planted misses mixed with right answers.

    Only a reader who catches every miss and flags no right answer passes. The outcome appears in
    reports, and never enters the results.

    Example: `blindmark qualify --reader b`
    """
    from blindmark.actions import judges

    if sum(map(bool, (reserve, practice, out, collect))) > 1:
        raise BadInput(judges.FOR_PEOPLE)
    if practice:
        judges.practise(plain_context(), reader, _screen, plants=plants, rows=rows)
        return say("Practice is not recorded.")
    if out:
        test = judges.issue_test(plain_context(), reader, out, plants=plants, rows=rows)
        if as_json:
            return print_json(test)
        say(f"{out}: {count(test.rows, 'row')}, which look like any other sheet's.", "bold")
        if out.suffix.lower() not in (".html", ".htm", ".xlsx"):
            say(f"The reader marks it with: blindmark mark {shell_word(out.name)}")
        return say(
            "To grade it, run this command again with --collect and the file that comes back."
        )
    with ExitStack() as bar:

        def screen(sheet: "Sheet") -> None:
            bar.close()
            _screen(sheet)

        outcome = judges.qualify(
            bar.enter_context(working()),
            reader,
            plants=plants,
            rows=rows,
            collect=collect,
            reserve=reserve,
            wait=wait,
            now=now,
            screen=screen,
        )
    _show(outcome, as_json)
    raise typer.Exit(0 if outcome.passed else 1)


def _screen(sheet: "Sheet", **options: Any) -> None:
    from blindmark.marker.app import mark_sheet

    mark_sheet(sheet, **options)


def _show(outcome: "Qualification", as_json: bool) -> None:
    from blindmark.report.document import Paragraph, section, table
    from blindmark.report.render.terminal import print_sections

    if as_json:
        print_json(outcome)
        return
    who = f'Reader "{outcome.reader}"'
    if outcome.judge:
        who += f" ({outcome.judge}, model-labelled)"
    kinds = [(name, kind.planted, kind.caught) for name, kind in outcome.kinds.items()]
    blocks = (
        Paragraph(f"{who} {outcome.outcome}, at try {outcome.tries}.", "lead"),
        table("kinds", "", ("Kind", "Planted", "Judged rightly"), kinds),
        f"Right answers accepted: {outcome.accepted} of {outcome.right}."
        if outcome.right
        else None,
        f"Left with no mark: {count(outcome.unmarked, 'row')}." if outcome.unmarked else None,
        Paragraph("A pass shows that a reader judges these kinds of row rightly, not all.", "note"),
    )
    print_sections(console(), [section("qualification", "Qualification", *blocks)])
