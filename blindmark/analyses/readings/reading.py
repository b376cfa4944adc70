"""Everything that depends on marks, under one reader's marks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from blindmark.analyses.readings.paired import (
    Figures,
    Scores,
    accuracy_of,
    figures_of,
    known_pairs,
    without,
)
from blindmark.display import Brief
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Floats, Mask, Names, mask
from blindmark.stats.estimates import ONE_QUESTION, question_sums, ratio
from blindmark.stats.marked import in_study_order
from blindmark.stats.resampling import kinds_of, middle_95, resampled_sums, settled
from blindmark.stats.significance import fisher_p, hedge_p, rate
from blindmark.study.figures import CHOSEN


@dataclass(frozen=True)
class Spread:
    """Accuracy in each repetition, over the `items` that were scored in all of them.

    `sd` is the population standard deviation. `noise_floor` is what one item is worth.
    """

    items: int
    repetitions: int
    mean: float
    low: float
    high: float
    sd: float
    noise_floor: float


def spreads(answers: Answers, correct: Floats) -> dict[str, dict[str, Spread]]:
    """By model and condition, where at least half of its items were scored in every repetition."""
    if answers.responses["repetition"].nunique() < 2:
        return {}
    frame = answers.responses[["model", "condition", "item", "repetition"]]
    scored = frame.assign(correct=correct)[~np.isnan(correct)]
    found: dict[str, dict[str, Spread]] = {}
    for (model, condition), rows in scored.groupby(["model", "condition"], observed=True):
        repetitions = rows["repetition"].nunique()
        times = rows.groupby("item", observed=True)["correct"].transform("size")
        whole = rows[times == repetitions]
        items = len(whole) // repetitions
        if repetitions > 1 and 2 * items >= rows["item"].nunique():
            scores = whole.groupby("repetition")["correct"].mean().to_numpy()
            figures = map(settled, (scores.mean(), scores.min(), scores.max(), scores.std()))
            mean, low, high, sd = figures
            spread = Spread(items, repetitions, mean, low, high, sd, 1 / items)
            found.setdefault(str(model), {})[str(condition)] = spread
    return found


@dataclass(frozen=True, slots=True)
class Score:
    n: int
    correct: int
    accuracy: float


@dataclass(frozen=True)
class Tally:
    """How often each mark was given. `accuracy` is None where the rubric has no correct mark."""

    n: int
    counts: dict[str, int]
    rates: dict[str, float]
    correct: int | None
    accuracy: float | None


@dataclass(frozen=True)
class Group:
    """One question or model: its rates over pairs, and its score in each condition."""

    pairs: int
    choice: float | None
    open: float | None
    gap: float | None
    conditions: dict[str, Score]


@dataclass(frozen=True)
class ModelGroup(Group):
    marks: Tally | None
    repetitions: dict[str, Spread]


@dataclass(frozen=True)
class Interval:
    """A 95% interval, with the question as the unit."""

    low: float
    high: float


@dataclass(frozen=True)
class Hedge:
    """Over all open responses. `p` is Fisher's, and None if none or all of them hedged.

    `p_by_question` sets hedged answers against plain ones to the same question.
    """

    hedged: int
    hedged_correct: int
    plain: int
    plain_correct: int
    p: float | None
    p_by_question: float | None = None


@dataclass(frozen=True)
class ScreenScore:
    """`agreed` is out of `decided`: the responses that the screen called checked or myth."""

    screened: int
    decided: int
    agreed: int


@dataclass(frozen=True, repr=False)
class Reading(Brief, Figures):
    """`marks` is over the open responses under the main rubric. `flagged` holds item ids."""

    accuracy_interval: Interval | None
    marks: Tally | None
    conditions: dict[str, Tally]
    models: dict[str, ModelGroup]
    questions: dict[str, Group]
    flagged: list[str]
    hedge: Hedge | None
    screen: ScreenScore | None
    without: dict[str, Figures]
    without_masked: Figures | None
    accuracy_percentile_interval: Interval | None = field(default=None, kw_only=True)


def reading_of(
    answers: Answers,
    marks_given: Names,
    scores: Scores,
    tagged: Mapping[str, Mask],
    problems: Mapping[str, str],
) -> Reading:
    """The reading of the rows that have marks. `tagged` has those of each tag to be left out."""
    accuracy = accuracy_of(answers, scores.correct)
    figures = figures_of(answers, scores, accuracy)
    masked = mask(answers.responses["masked"])
    marks = tallies_by(answers, marks_given, answers.part, None).get("")
    hedge = None if answers.in_brief else _hedge(answers, scores)
    screen, questions = _screen(answers, scores), _groups(answers, answers.items, scores.correct)
    interval = Interval(*accuracy.interval) if accuracy.interval else None
    reasons = dict(figures.reasons)
    unscored = reasons.get("accuracy")
    if not interval:
        reasons["accuracy_interval"] = unscored or ONE_QUESTION
    if not marks:
        reasons["marks"] = unscored or "there are no marks"
    if not hedge:
        reasons["hedge"] = unscored or problems.get("hedge", "the study lists no hedges")
    elif hedge.p_by_question is None:
        reasons["hedge.p_by_question"] = "no question has both a hedged answer and a plain one"
    if not screen:
        reasons["screen"] = unscored or problems.get("screen", "the items have no patterns")
    if not masked.any():
        reasons["without_masked"] = "no name was masked on a sheet"
    percentiles = (
        None if answers.in_brief or not interval else _percentiles(answers, scores.correct)
    )
    return Reading(
        **{**vars(figures), "reasons": reasons},
        accuracy_interval=interval,
        accuracy_percentile_interval=percentiles,
        marks=marks,
        conditions=_conditions(answers, marks_given),
        models=_models(answers, marks_given, scores),
        questions={
            id: each for id, each in questions.items() if each.conditions or not answers.is_crowd
        },
        flagged=_flagged(answers, scores.correct),
        hedge=hedge,
        screen=screen,
        without={tag: figures_of(answers, without(scores, out)) for tag, out in tagged.items()},
        without_masked=figures_of(answers, without(scores, masked)) if masked.any() else None,
    )


def _percentiles(answers: Answers, correct: Floats) -> Interval:
    units = np.column_stack(question_sums(correct[answers.main], answers.items.codes[answers.main]))
    sums = resampled_sums(*kinds_of(units), answers.study.analysis.resamples, answers.study.seed)
    return Interval(*middle_95(ratio(sums)))


def tallies_by(
    answers: Answers, marks: Names, part: str | None, by: Names | None
) -> dict[str, Tally]:
    """The marks under one rubric, or with no `part` the choices, for each name or else under ""."""
    if part is None:
        column, rows = Names.of(answers.responses["chose"]), ~answers.is_open
        names, correct = CHOSEN, frozenset(CHOSEN[:1])
    else:
        column, rows, rubric = marks, answers.in_part(part), answers.study.rubric_of(part)
        names, correct = rubric.names, rubric.correct
    by = by or Names(np.zeros(len(rows), np.int64), [""])
    table = np.column_stack([by.count(rows & column.among([name])) for name in names])
    tallies = {}
    for group, row in zip(by.names, table.astype(int).tolist(), strict=True):
        if n := sum(row):
            counts = dict(zip(names, row, strict=True))
            right = sum(counts[name] for name in correct) if correct else None
            rates = {name: count / n for name, count in counts.items()}
            tallies[group] = Tally(n, counts, rates, right, None if right is None else right / n)
    return tallies


def _conditions(answers: Answers, given: Names) -> dict[str, Tally]:
    tallies: dict[str, Tally] = {}
    for part in (None, *answers.parts):
        tallies |= tallies_by(answers, given, part, answers.conditions)
    return {name: tallies[name] for name in in_study_order(list(tallies), answers.study)}


def _models(answers: Answers, given: Names, scores: Scores) -> dict[str, ModelGroup]:
    marks = tallies_by(answers, given, answers.part, answers.models)
    spread = spreads(answers, scores.correct)
    return {
        name: ModelGroup(**vars(each), marks=marks.get(name), repetitions=spread.get(name, {}))
        for name, each in _groups(answers, answers.models, scores.correct).items()
    }


def _groups(answers: Answers, by: Names, correct: Floats) -> dict[str, Group]:
    scores: list[dict[str, Score]] = [{} for _ in by.names]
    for condition in in_study_order(answers.conditions.names, answers.study):
        rows = answers.conditions.among([condition]) & ~np.isnan(correct)
        counts = np.column_stack([by.count(rows), by.count(rows, correct[rows])]).astype(int)
        for held, (n, right) in zip(scores, counts.tolist(), strict=True):
            if n:
                held[condition] = Score(n, right, right / n)
    first, second = known_pairs(answers, correct)
    sums = [by.count(first), by.count(first, correct[first]), by.count(first, correct[second])]
    return {
        name: Group(n, rate(a, n), rate(b, n), rate(a - b, n), held)
        for name, (n, a, b), held in zip(
            by.names, np.column_stack(sums).astype(int).tolist(), scores, strict=True
        )
    }


def _flagged(answers: Answers, correct: Floats) -> list[str]:
    """Items on which under a third of those answering are correct, in each format there is."""
    formats = [rows for rows in (answers.main, ~answers.is_open) if rows.any()]
    paired = answers.paired
    if paired and paired.first_has_options != paired.second_has_options and len(answers.matched[0]):
        formats = [mask(answers.responses["condition"] == c) for c in (paired.first, paired.second)]
    flagged = np.full(len(answers.items.names), bool(formats))
    for rows in formats:
        scored = rows & ~np.isnan(correct)
        flagged &= 3 * answers.items.count(scored, correct[scored]) < answers.items.count(scored)
    return [answers.items.names[code] for code in np.flatnonzero(flagged)]


def _hedge(answers: Answers, scores: Scores) -> Hedge | None:
    rows = answers.main & ~np.isnan(scores.correct) & mask(answers.responses["hedged"].notna())
    if not (rows.any() and answers.study.analysis.hedges):
        return None
    hedged = mask(answers.responses["hedged"])
    doubting, plain = scores.correct[rows & hedged], scores.correct[rows & ~hedged]
    right, n, plain_right = int(doubting.sum()), len(doubting), int(plain.sum())
    p = fisher_p(right, n, plain_right, len(plain))
    first = _first_repetitions(answers, rows)
    by_question = hedge_p(scores.correct[first], hedged[first], answers.items.codes[first])
    return Hedge(n, right, len(plain), plain_right, p, by_question)


def _first_repetitions(answers: Answers, rows: Mask) -> Mask:
    """A model that is asked again tends to repeat itself, hedge and all."""
    repetitions, models = answers.responses["repetition"].to_numpy(), answers.models.codes
    first = np.full(len(answers.models.names), repetitions.max())
    np.minimum.at(first, models[rows], repetitions[rows])
    kept: Mask = rows & (repetitions == first[models])
    return kept


def _screen(answers: Answers, scores: Scores) -> ScreenScore | None:
    """Under a rubric with no myth mark, any wrong mark agrees with the verdict "myth"."""
    verdicts = answers.responses["screen"]
    rows = answers.main & ~np.isnan(scores.correct) & mask(verdicts.notna())
    if not rows.any():
        return None
    checked, myth = (rows & mask(verdicts == name) for name in ("checked", "myth"))
    gives_myth = np.where(np.isnan(scores.myth), 1 - scores.correct, scores.myth)
    agreed = scores.correct[checked].sum() + gives_myth[myth].sum()
    return ScreenScore(int(rows.sum()), int((checked | myth).sum()), int(agreed))
