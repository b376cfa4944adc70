"""`power`: how large a study must be."""

from dataclasses import dataclass

from blindmark.actions.context import Context
from blindmark.analyses.power import Known, after_unblinding, before_unblinding
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import is_unblinded, unblind, waiting_for
from blindmark.display import Result
from blindmark.errors import BadInput
from blindmark.stats.power import (
    marks_for,
    marks_for_a_mean,
    narrowest,
    questions_for,
    sign_power,
    smallest_gap,
)
from blindmark.study.figures import measure_of
from blindmark.study.study_file import STUDY_FILE

UNLIMITED = 10**9
_MOST_FOR_SIGNS = 100_000


@dataclass(frozen=True)
class Power(Result):
    """`questions` can show `gap` four times in five, and `marks` give a figure to within ± `width`.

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
    figure: str | None = None,
    criterion: str | None = None,
) -> Power:
    """It never unblinds a study, and uses the main round's marks only once that has been done.

    `figure` and `criterion` choose the figure, as `--rate` and `--criterion` do for `table`.
    """
    if sum(each is not None for each in (gap, questions, width)) > 1:
        raise BadInput("only one of --gap, --questions and --width can be given", fix="Choose one.")
    known, which = Known(), Selection(rate=figure, criterion=criterion)
    if (context.folder / STUDY_FILE).exists() or which != Selection():
        known = _from_study(context, which)
    if not known.is_a_count and (rate, agreement) != (None, None):
        raise BadInput("this figure is no share of rows", fix="Leave out --rate and --agreement.")
    _within("--gap", gap, 1e-4, known.reach, "0.05 for 5 points")
    _within("--questions", questions, 2, UNLIMITED, "200")
    _within("--width", width, 1e-4, known.reach / 2, "0.05 for ± 5 points")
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


def _from_study(context: Context, which: Selection) -> Known:
    with context.store() as store:
        if is_unblinded(store) and not waiting_for(store):
            return after_unblinding(unblind(store), which)
        measure = measure_of(store.study, store.study.main_part, which.rate, which.criterion)
        return before_unblinding(store, measure)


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
    rate, no_judge = (
        0.5 if known.rate is None else known.rate,
        "no judge, or one no better than chance",
    )
    assumed: dict[str, tuple[float, str]] = {
        "rows": (UNLIMITED, "as many as could be wanted"),
        "design_effect": (1, "rows of one question are no more alike than others"),
    }
    if known.is_a_count:
        assumed["rate"] = 0.5, "the rate that needs most marks"
        assumed["agreement"] = 1 - 2 * rate * (1 - rate), no_judge
    else:
        assumed["spread"] = known.reach**2 / 4, "half of the rows at each end"
        assumed["correlation"] = 0, no_judge
    for name, (value, why) in assumed.items():
        if getattr(known, name) is None:
            known = known.told(f"assumed: {why}", **{name: value})
    rows, effect, marks = known.rows or UNLIMITED, known.design_effect or 1, None
    variance = rate * (1 - rate) if known.is_a_count else known.spread
    reasons = dict.fromkeys(("questions", "gap", "sign_power"), "--width plans marks")
    if not variance:
        fix = ": give --rate" if known.is_a_count else ""
        reasons["marks"] = f"every row has the same value, so there is no variance to plan by{fix}"
    elif known.is_a_count:
        marks = marks_for(width, rate, known.agreement or 0, rows, effect)
    else:
        marks = marks_for_a_mean(width, variance, known.correlation or 0, rows, effect)
    if variance and marks is None:
        best = known.in_words(narrowest(variance, rows, effect))
        reasons["marks"] = f"marking all {rows:,} rows gives only ± {best}"
    return Power(None, None, marks, width, None, known, reasons)
