"""`power`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from blindmark.cli.common import print_json, say
from blindmark.cli.options import Json
from blindmark.cli.progress import working
from blindmark.text import count

if TYPE_CHECKING:
    from blindmark.actions.power import Power


def power(
    gap: Annotated[
        float | None, typer.Option(metavar="G", help="The questions that this gap needs.")
    ] = None,
    questions: Annotated[
        int | None, typer.Option(metavar="N", help="The gap that this many questions can show.")
    ] = None,
    width: Annotated[
        float | None, typer.Option(metavar="W", help="The human marks that put a rate within ± W.")
    ] = None,
    variance: Annotated[
        float | None, typer.Option(metavar="V", help="Of the gap, from question to question.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="R", help="For --width: the rate that you expect.")
    ] = None,
    agreement: Annotated[
        float | None, typer.Option(metavar="A", help="For --width: of the judge with a person.")
    ] = None,
    rows: Annotated[
        int | None, typer.Option(metavar="N", help="For --width: how many the judge reads.")
    ] = None,
    json: Json = False,
) -> None:
    """Plan a study's size. Gaps, widths and rates are fractions: 0.05 is 5 points.

    In a study, it takes what it is not told from the data so far. It never unblinds one.

    Example: `blindmark power --gap 0.05`
    """
    from blindmark.actions import power as planner

    told = {"variance": variance, "rate": rate, "agreement": agreement}
    with working("Reading the study") as context:
        found = planner.power(context, gap=gap, questions=questions, width=width, rows=rows, **told)
    if json:
        return print_json(found)
    say(_answer(found), "bold")
    return say("\n".join(_basis(found)))


def _answer(found: "Power") -> str:
    if found.width:
        wanted = f"A 95% interval of ± {100 * found.width:.3g} points"
        if found.marks is None:
            return f"{wanted} cannot be planned for: {found.reasons['marks']}."
        return f"{wanted} needs about {count(found.marks, 'human mark')}, on rows drawn at random."
    if found.gap is None or found.questions is None:
        return f"There is no answer: {found.reasons.get('gap') or found.reasons['questions']}."
    gap = f"{100 * found.gap:.1f} points" if found.known.reach == 1 else f"{found.gap:.2f}"
    return (
        f"{count(found.questions, 'question')} can show a gap of {gap}, "
        "four times in five, at p < 0.05."
    )


def _basis(found: "Power") -> Iterator[str]:
    from blindmark.actions.power import UNLIMITED

    names = ("rate", "agreement", "rows", "design_effect") if found.width else ("variance",)
    for name in names:
        value = getattr(found.known, name)
        shown = f"{value:,}" if name == "rows" else f"{value:.3g}"
        shown = "unlimited" if value == UNLIMITED else shown
        yield f"  {name.replace('_', ' ')} {shown} ({found.known.sources[name]})"
    if found.sign_power is not None:
        yield f"If questions fall as they have, the sign test's power is {found.sign_power:.0%}."
