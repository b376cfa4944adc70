"""`power`: how large a study must be."""

from dataclasses import dataclass

from blindmark.actions.context import Context
from blindmark.db.blindfold import is_unblinded, unblind, waiting_for
from blindmark.errors import BadInput
from blindmark.results.power import Known, after_unblinding, before_unblinding
from blindmark.stats.power import marks_for, narrowest, questions_for, sign_power, smallest_gap
from blindmark.study.study_file import STUDY_FILE

UNLIMITED = 10**9
_MOST_FOR_SIGNS = 100_000


@dataclass(frozen=True)
class Power:
    """`questions` can show `gap` four times in five, and `marks` give a rate to within ± `width`.

    `sign_power` is the sign test's chance with that many, if they fall as they have so far.
    """

    questions: int | None
    gap: float | None
    marks: int | None
    width: float | None
    sign_power: float | None
    known: Known
    reasons: dict[str, str]


def power(
    context: Context,
    *,
    gap: float | None = None,
    questions: int | None = None,
    width: float | None = None,
    variance: float | None = None,
    rate: float | None = None,
    agreement: float | None = None,
    rows: int | None = None,
) -> Power:
    """It never unblinds a study, and uses the main round's marks only once that has been done."""
    if sum(each is not None for each in (gap, questions, width)) > 1:
        raise BadInput("only one of --gap, --questions and --width can be given", fix="Choose one.")
    known = _from_study(context) if (context.folder / STUDY_FILE).exists() else Known()
    _within("--gap", gap, 1e-4, known.reach, "0.05 for 5 points")
    _within("--questions", questions, 2, UNLIMITED, "200")
    _within("--width", width, 1e-4, 0.5, "0.05 for ± 5 points")
    _within("--variance", variance, 1e-9, 1e4, "0.11")
    _within("--rate", rate, 0, 1, "0.7 for 70%")
    _within("--agreement", agreement, 0, 1, "0.85 for 85%")
    _within("--rows", rows, 1, UNLIMITED, "1500")
    known = known.told(
        "as given",
        questions=questions,
        variance=variance,
        rate=rate,
        agreement=agreement,
        rows=rows,
    )
    return _of_questions(known, gap) if width is None else _of_marks(known, width)


def _from_study(context: Context) -> Known:
    with context.store() as store:
        if is_unblinded(store) and not waiting_for(store):
            return after_unblinding(unblind(store))
        return before_unblinding(store)


def _within(option: str, value: float | None, least: float, most: float, example: str) -> None:
    if value is not None and not least <= value <= most:
        fix = f"Give a number from {least:g} to {most:,g}, such as {example}."
        raise BadInput(f"{value:g} is not possible", where=option, fix=fix)


def _of_questions(known: Known, gap: float | None) -> Power:
    if known.variance is None:
        source = "assumed: two unrelated models, each at either end half the time"
        known = known.told(source, variance=known.reach**2 / 2)
    questions, signs = known.questions, None
    reasons = dict.fromkeys(("marks", "width"), "no --width was given")
    if not known.variance:
        why = "every question has had the same gap so far, so there is no variance: give --variance"
        reasons["questions" if gap else "gap"] = why
        questions = None if gap else questions
    elif gap:
        questions = questions_for(gap, known.variance)
    elif questions is None:
        fix = "Give one of --gap, --questions and --width, such as: blindmark power --gap 0.05"
        raise BadInput("there are no questions here to plan for", fix=fix)
    elif questions < 2 or (gap := smallest_gap(questions, known.variance)) > known.reach:
        gap, reasons["gap"] = None, "so few questions could not show even the largest gap"
    if known.higher is None or known.lower is None or not 0 < (questions or 0) <= _MOST_FOR_SIGNS:
        reasons["sign_power"] = "it needs two conditions that have been marked and unblinded"
    else:
        signs = sign_power(questions or 0, known.higher, known.lower)
    return Power(questions, gap, None, None, signs, known, reasons)


def _of_marks(known: Known, width: float) -> Power:
    if known.reach != 1:
        fix = (
            "It plans for rates. Run it outside the study, with --rate for the share that you need."
        )
        raise BadInput("this study's figure is a mean on a scale", where="--width", fix=fix)
    rate = 0.5 if known.rate is None else known.rate
    assumed = {
        "rate": (0.5, "the rate that needs most marks"),
        "agreement": (1 - 2 * rate * (1 - rate), "no judge, or one no better than chance"),
        "rows": (UNLIMITED, "as many as could be wanted"),
        "design_effect": (1, "rows of one question are no more alike than others"),
    }
    for name, (value, why) in assumed.items():
        if getattr(known, name) is None:
            known = known.told(f"assumed: {why}", **{name: value})
    rows, effect, marks = known.rows or UNLIMITED, known.design_effect or 1, None
    reasons = dict.fromkeys(("questions", "gap", "sign_power"), "--width plans marks")
    if rate in (0, 1):
        reasons["marks"] = f"a rate of {rate:.0%} has no variance to plan by: give --rate"
    elif (marks := marks_for(width, rate, known.agreement or 0, rows, effect)) is None:
        best = 100 * narrowest(rate, rows, effect)
        reasons["marks"] = f"marking all {rows:,} rows gives only ± {best:.1f} points"
    return Power(None, None, marks, width, None, known, reasons)
