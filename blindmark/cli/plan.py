"""`audit`, `seal`, `amend`, `retire` and `power`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from blindmark.cli.common import console, plain_context, print_json, say, say_next, working
from blindmark.cli.options import Criterion, Json, options_of
from blindmark.text import count

if TYPE_CHECKING:
    from blindmark.actions.plan import Sealed


def audit(json: Json = False) -> None:
    """Check the question bank for free answers and faults. A failing bank exits 1.

    Example: `blindmark audit`
    """
    from blindmark.actions import plan
    from blindmark.analyses.audit import audit_document
    from blindmark.report.render.terminal import print_sections

    with working("Auditing") as context:
        findings, items, study = plan.audit(context)
    if json:
        print_json(findings)
    else:
        print_sections(console(), audit_document(findings, items, study))
    raise typer.Exit(0 if findings.passed else 1)


def seal(json: Json = False) -> None:
    """Fix the plan, and write `seal.json` to commit or publish before the first ask.

    Example: `blindmark seal`
    """
    from blindmark.actions import plan

    sealed = plan.seal(plain_context())
    if json:
        return print_json(sealed)
    done = "Sealed the plan" if sealed.new else f"The plan is unchanged since {sealed.at[:10]}"
    say(f"{done}, with {count(sealed.questions, 'question')}.")
    return _say_fingerprint(sealed)


def amend(
    reason: Annotated[str, typer.Argument(help="Why the plan changed. This is published.")],
    json: Json = False,
) -> None:
    """Record a change to a sealed plan, with what data existed when it was made.

    Example: `blindmark amend "The key to q7 was out of date"`
    """
    from blindmark.actions import plan
    from blindmark.db.plan import listed

    amended = plan.amend(plain_context(), reason)
    if json:
        return print_json(amended)
    say(f"Amendment {amended.amendment}: {amended.reason}", "bold")
    say(listed(amended.changes))
    say(
        f"Made with {count(amended.responses, 'response')} and {count(amended.marks, 'mark')} on "
        f"record, {'after' if amended.unblinded else 'before'} unblinding."
    )
    if (lapsed := amended.lapsed_marks) > 0:
        say(f"A changed key sets {count(lapsed, 'mark')} aside. Those rows go back to the readers.")
    return _say_fingerprint(amended)


def retire(
    item: Annotated[str, typer.Argument(help="The id of an item tagged `sealed`.")],
    json: Json = False,
) -> None:
    """Publish a sealed question's wording and salt. This cannot be undone.

    Example: `blindmark retire q7`
    """
    from blindmark.actions import plan

    retired = plan.retire(plain_context(), item)
    if json:
        print_json(retired)
        return
    say(f"Retired {item}. Reports and exports now show it.", "bold")
    for version in retired.versions:
        say(f"\nQuestion: {version['question']}\nSalt: {version['salt']}")
        say(f"Fingerprint: {version['fingerprint']}")
        place = "is in the seal" if version["in_seal"] else "was never sealed"
        say(f"That is the SHA-256 of {version['file']}, and {place}.")


def _say_fingerprint(sealed: "Sealed") -> None:
    say(f"Fingerprint: {sealed.fingerprint}")
    say(f"Commit or publish {sealed.file} now: that is what dates it. It holds no question.")
    say_next("status")


if TYPE_CHECKING:
    from blindmark.actions.power import Power


def power(
    ctx: typer.Context,
    gap: Annotated[
        float | None, typer.Option(metavar="G", help="The questions that this gap needs.")
    ] = None,
    questions: Annotated[
        int | None, typer.Option(metavar="N", help="The gap that this many questions can show.")
    ] = None,
    width: Annotated[
        float | None,
        typer.Option(metavar="W", help="The human marks that put a figure within ± W."),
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
    figure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Plan for this named rate, mark or tick.")
    ] = None,
    criterion: Criterion = None,
    json: Json = False,
) -> None:
    """Plan a study's size. Gaps, widths and rates are fractions: 0.05 is 5 points.

    In a study, it takes what it is not told from the data so far. It never unblinds one.

    Example: `blindmark power --gap 0.05`
    """
    from blindmark.actions import power as planner

    with working("Reading the study") as context:
        found = planner.power(context, **options_of(ctx))
    if json:
        return print_json(found)
    say(_answer(found), "bold")
    return say("\n".join(_basis(found)))


def _answer(found: "Power") -> str:
    if found.width:
        wanted = f"A 95% interval of ± {found.known.in_words(found.width)}"
        if found.marks is None:
            return f"{wanted} cannot be planned for: {found.reasons['marks']}."
        return f"{wanted} needs about {count(found.marks, 'human mark')}, on rows drawn at random."
    if found.gap is None or found.questions is None:
        return f"There is no answer: {found.reasons.get('gap') or found.reasons['questions']}."
    gap = found.known.in_words(found.gap)
    return (
        f"{count(found.questions, 'question')} can show a gap of {gap}, "
        "four times in five, at p < 0.05."
    )


def _basis(found: "Power") -> Iterator[str]:
    from blindmark.actions.power import UNLIMITED

    of_rows = ("rate", "agreement") if found.known.is_a_count else ("spread", "correlation")
    for name in (*of_rows, "rows", "design_effect") if found.width else ("variance",):
        value = getattr(found.known, name)
        shown = f"{value:,}" if name == "rows" else f"{value:.3g}"
        shown = "unlimited" if value == UNLIMITED else shown
        yield f"  {name.replace('_', ' ')} {shown} ({found.known.sources[name]})"
    if found.sign_power is not None:
        yield f"If questions fall as they have, the sign test's power is {found.sign_power:.0%}."
