"""The result of `power`, and what a study can tell it."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd

from blindmark.analyses.assisted import Judging
from blindmark.analyses.inquiry import Inquiry, frames_of
from blindmark.analyses.models.scope import scope_of
from blindmark.analyses.pilots import finished_pilot
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import Unblinded, for_checking
from blindmark.db.issued import count_markable
from blindmark.db.items import current_items
from blindmark.db.store import Store
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts, Floats, mask
from blindmark.stats.figures import AVERAGE, question_gaps
from blindmark.stats.resampling import settled
from blindmark.stats.significance import TINY
from blindmark.study.figures import measure_of
from blindmark.study.items import UNSCORED

_MOST_MODELS = 30


@dataclass(frozen=True)
class Known:
    """The inputs to a plan. `sources` says where each one that is not None came from.

    `variance` is that of the gap from question to question, and `higher` and `lower` are the
    chances of its being above and below 0. `reach` is the largest that a gap can be.

    Where the figure `is_a_count` of rows, it has a `rate` and a judge's `agreement`. Otherwise it
    has the variance of its rows as `spread`, and a judge's `correlation` with a person.
    """

    questions: int | None = None
    variance: float | None = None
    higher: float | None = None
    lower: float | None = None
    rows: int | None = None
    rate: float | None = None
    agreement: float | None = None
    design_effect: float | None = None
    spread: float | None = None
    correlation: float | None = None
    is_a_count: bool = True
    reach: float = 1
    sources: dict[str, str] = field(default_factory=dict)

    def in_words(self, size: float) -> str:
        """A gap or a width."""
        return f"{100 * size:.1f} points" if self.reach == 1 else f"{size:.2f}"

    def told(self, source: str, **values: float | None) -> "Known":
        """With these values in place of any that it has. None is no value."""
        given = {name: value for name, value in values.items() if value is not None}
        return replace(self, **given, sources=self.sources | dict.fromkeys(given, source))  # type: ignore[arg-type]


def before_unblinding(store: Store, measure: Measure) -> Known:
    """From counts, choices and closed pilots. No mark of the main round has any part in it."""
    known = _counted(store, measure)
    frame = frames_of(for_checking(store), scan=False).responses
    choices = frame.loc[frame["chose"].notna(), ["item", "model", "condition", "chose"]]
    if len(choices) and measure == ACCURACY:
        choices = choices[choices["condition"] == min(choices["condition"].unique())]
        codes = (choices[name].cat.codes.to_numpy(np.int64) for name in ("item", "model"))
        variance = _between_models(mask(choices["chose"] == "checked").astype(np.float64), *codes)
        known = known.told("the models' choices", variance=variance)
    return _piloted(store, measure, known)


def after_unblinding(seen: Unblinded, which: Selection) -> Known:
    """From the marks. Of the readings' variances it takes the largest."""
    inquiry = Inquiry(seen, frames_of(seen, scan=False))
    answers = inquiry.answers
    measure = measure_of(inquiry.study, answers.part, which.rate, which.criterion)
    known = _counted(seen.store, measure)
    if not len(answers.scored_sides):
        return known
    known = _gaps(answers, measure, which, known)
    judging, sides = Judging(inquiry), answers.main_sides
    if not answers.marking:
        return known
    reader = next(iter(judging.people + judging.judges), answers.marking[0])
    values = answers.values(measure)
    own, *judged = (values.of(name)[sides] for name in (reader, *judging.judges[:1]))
    fullest = (*judged, own)[0]
    found = answers.estimator.mean(fullest, answers.questions[sides], measure.ends)
    if found.se:
        effect = found.se**2 * found.n / np.nanvar(fullest)
        known = known.told("the marks so far", design_effect=max(1.0, round(float(effect), 6)))
    judge = judged[0] if judged and judging.people else None
    return _told_of_rows(known, f"{reader}'s marks so far", own, judge)


def _told_of_rows(known: Known, source: str, own: Floats, judge: Floats | None) -> Known:
    """With what people's values on some rows tell, and a judge's on the same."""
    if np.isnan(own).all():
        return known
    both = pd.DataFrame({"own": own, "judge": np.nan if judge is None else judge}).dropna()
    if known.is_a_count:
        agreement = settled((both["own"] == both["judge"]).mean()) if len(both) else None
        return known.told(source, rate=settled(np.nanmean(own)), agreement=agreement)
    varies = bool(both.nunique().min() > 1)
    correlation = settled(both["own"].corr(both["judge"])) if varies else None
    return known.told(source, spread=settled(np.nanvar(own)), correlation=correlation)


def _counted(store: Store, measure: Measure) -> Known:
    items = [each for each in current_items(store).values() if UNSCORED not in each.item.tags]
    known = Known(reach=measure.reach, is_a_count=measure.is_a_count)
    return known.told(
        "this study", questions=len(items) or None, rows=count_markable(store) or None
    )


def _piloted(store: Store, measure: Measure, known: Known) -> Known:
    study, rubric = store.study, store.study.main_rubric
    criterion = rubric.criterion(measure.criterion or rubric.main.name)
    if (pilot := finished_pilot(store)) is None or criterion is None:
        return known
    values = pd.DataFrame(
        {
            reader: criterion.value(measure, criterion.unshuffled(answer, False))
            for reader, verdict in each.entries.items()
            if verdict.mark and (answer := verdict.answers.get(criterion.name)) is not None
        }
        for each in pilot.rows
        if each.row.part == study.main_part
    )
    judges = [name for name in values if name in study.judges]
    people, source = values.drop(columns=judges), f"pilot round {pilot.round}"
    if people.count().sum() < 2 or not people.var().max() > 0:
        return known
    # One side's win is the other's loss, which doubles the variance of their gap.
    variance = settled(2 * rubric.responses * people.var().max())
    known = known.told(f"{source}, as if models were unrelated", variance=variance)
    judge = np.repeat(values[judges[0]].to_numpy(), people.shape[1]) if judges else None
    return _told_of_rows(known, source, people.to_numpy().ravel(), judge)


def _gaps(answers: Answers, measure: Measure, which: Selection, known: Known) -> Known:
    """Between the study's two conditions if it has them, and otherwise between its models."""
    values, by_average = answers.values(measure), answers.calls == AVERAGE
    leading = [answers.averaged(values).average] if by_average else map(values.of, answers.readers)
    readable = ~answers.unreadable[np.array(answers.matched)].any(axis=0)
    first, second = (rows[readable] for rows in answers.matched)
    gaps = [question_gaps(answers.questions, each, first, second, matched=True) for each in leading]
    if answers.paired and (gaps := [each for each in gaps if len(each) > 1]):
        widest = max(gaps, key=lambda each: each.var(ddof=1))
        return known.told(
            f"{answers.paired.first} against {answers.paired.second} so far",
            variance=settled(widest.var(ddof=1)),
            higher=float((widest > TINY).mean()),
            lower=float((widest < -TINY).mean()),
        )
    scope = scope_of(answers, ["model"], which)
    questions, models = scope.measured.questions, answers.models.codes[scope.responses]
    readings = (scope.measured.averaged if by_average else scope.measured).spanned
    variances = [_between_models(each, questions, models) for each in readings.values()]
    variance = max((each for each in variances if each is not None), default=None)
    return known.told("the gaps between models so far", variance=variance)


def _between_models(values: Floats, questions: Counts, models: Counts) -> float | None:
    """The variance of the gap, averaged over pairs of models."""
    means = pd.Series(values).groupby([questions, models]).mean().unstack().iloc[:, :_MOST_MODELS]
    variances = pd.Series([(means[a] - means[b]).var() for a, b in combinations(means, 2)])
    return settled(variances.mean()) if variances.notna().any() else None
