"""`stats` in two screens. It does not import Typer, so that the plain command starts sooner."""

from blindmark.actions import results
from blindmark.cli.common import console, typed, working


def print_brief(paired: tuple[str, str] | None = None, *, early: bool = False) -> None:
    with working("Working out the results") as context:
        found = results.stats(context, paired=paired, in_brief=True, early=early)
    from blindmark.report.render.terminal import print_within
    from blindmark.results.brief import MOST_LINES, drafts

    print_within(console(), drafts(found, typed), MOST_LINES)
