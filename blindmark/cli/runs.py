"""`compare` and `trend`."""

from pathlib import Path
from typing import Annotated

import typer

from blindmark.analyses.selection import Selection
from blindmark.cli.common import console, print_json, say, working
from blindmark.cli.options import Criterion, Early, Json, Rate
from blindmark.errors import CheckFailed


def compare(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="One run or arm.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="The other.")],
    matched: Annotated[
        bool, typer.Option("--matched", help="If rows are unequal, use those scored in both arms.")
    ] = False,
    rate: Rate = None,
    criterion: Criterion = None,
    early: Early = False,
    as_json: Json = False,
) -> None:
    """Set two runs or arms side by side, on the items that they share.

    If an ask has a score in one arm only, it is named, no scores are given, and it exits 1.

    Example: `blindmark compare leaked clean`
    """
    from blindmark.actions import results
    from blindmark.analyses.runs.compare import comparison_sections
    from blindmark.report.render.terminal import print_sections

    with working("Comparing") as context:
        which = Selection(rate=rate, criterion=criterion)
        comparison = results.compare(context, first, second, which, matched=matched, early=early)
    if as_json:
        print_json(comparison)
    else:
        print_sections(console(), comparison_sections(comparison), most=None)
    if comparison.reason:
        fix = (
            "Fill them in (blindmark run --retry-failed), or leave them out of both with --matched."
        )
        raise CheckFailed(comparison.reason, fix=fix)


def trend(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR...]", help="Three or more runs, oldest first; or one study."),
    ] = None,
    condition: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The condition to follow, if not the first in `ask`."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option("--html", "--out", metavar="FILE", help="Also write a web page.")
    ] = None,
    rate: Rate = None,
    criterion: Criterion = None,
    early: Early = False,
    as_json: Json = False,
) -> None:
    """Say whether each model slipped or improved in the last run, against the earlier ones.

    Example: `blindmark trend january february march --html trend.html`
    """
    from blindmark.actions import results
    from blindmark.analyses.runs.trend import trend_sections
    from blindmark.report.render.terminal import print_sections

    with working("Comparing") as context:
        found = results.trend(
            context,
            folders or (),
            Selection((), rate, criterion, condition),
            html=html,
            early=early,
        )
    if as_json:
        print_json(found)
        return
    print_sections(console(), trend_sections(found), most=None)
    if html:
        say(f"\nWrote {html}.")
