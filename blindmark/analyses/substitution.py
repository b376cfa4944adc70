"""Whether a judge can stand in for a person, and where its marks part from theirs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from blindmark.analyses.assisted import Judging
from blindmark.analyses.inquiry import Found, Inquiry
from blindmark.analyses.readers import Readers
from blindmark.db.versions import marks_seen_by
from blindmark.report.document import Block, Cell, Section, Unit, p_value, percent, section, table
from blindmark.report.wording import gap_unit_of, not_applicable, sentence
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.agreement import Marks, numbers_of
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts, Floats, Names
from blindmark.stats.judges.leans import (
    FEWEST_QUESTIONS,
    Contest,
    Leans,
    RowTraits,
    leans_of,
    trial,
)
from blindmark.study.families import family_of
from blindmark.study.figures import measure_of
from blindmark.text import count


@dataclass(frozen=True)
class Guard:
    """The same trial of a judge that always gives `mark`, the commonest."""

    mark: str
    advantage: float
    passed: bool


@dataclass(frozen=True)
class Substitution:
    """`winning_rate` is the share of `people` whom the judge could replace, and half is a pass.

    `passed` is None if the `guard` passes too. `against` sets the judge beside each person alone.
    """

    measure: Measure
    epsilon: float
    advantage: float | None
    winning_rate: float | None
    passed: bool | None
    sentence: str
    people: dict[str, Contest]
    guard: Guard | None
    against: dict[str, Leans]
    reasons: dict[str, str]


@dataclass(frozen=True, repr=False, kw_only=True)
class Substitutions(Readers):
    substitution: dict[str, Substitution]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, judging = inquiry.answers, Judging(inquiry)
        if not (judging.judges and judging.people):
            return {"substitution": {}}
        measure, sides = measure_of(inquiry.study, answers.part), answers.main_sides
        lengths, found = inquiry.lengths, {}
        names = sorted(answers.rubric.agreed_on)
        points = numbers_of(names) if answers.rubric.main.is_ordered else None

        def marks(lines: Marks, size: int, reader: str) -> Counts:
            own = lines.reader == inquiry.study.readers.index(reader)
            codes = np.full(size, -1)
            codes[lines.row[own]] = lines.mark[own]
            return codes

        for judge in judging.judges:
            unseen = _without(answers, marks_seen_by(inquiry.store, judge))
            values, (lines, subjects) = unseen.values(measure), unseen.main_marks(names)
            questions = answers.asked[subjects]
            rows, judged = _traits(answers, lengths, judge, judging), values.of(judge)[sides]
            leans = {
                person: leans_of(
                    judged, values.of(person)[sides], rows, measure.ends, answers.estimator
                )
                for person in judging.people
            }
            found[judge] = substitution_of(
                judge,
                marks(lines, len(questions), judge),
                {person: marks(lines, len(questions), person) for person in judging.people},
                names,
                questions=questions,
                measure=measure,
                epsilon=inquiry.study.analysis.epsilon,
                against={person: each for person, each in leans.items() if each},
                points=np.array(points) if points else None,
            )
        return {"substitution": found}


def _without(answers: Answers, marks: list[tuple[int, str]]) -> Answers:
    """Less the marks with these serials and readers."""

    def rest(lines: pd.DataFrame) -> pd.DataFrame:
        keys = answers.subjects.index[lines["subject"].to_numpy()], lines["reader"]
        return lines[~pd.MultiIndex.from_arrays(keys).isin(marks)]

    if not marks:
        return answers
    return replace(answers, verdicts=rest(answers.verdicts), given=rest(answers.given))


def _traits(answers: Answers, lengths: Counts, judge: str, judging: Judging) -> RowTraits:
    """A side is long or short beside its rival, if it has one, or else beside the median."""
    sides, study = answers.main_sides, answers.study
    at, rivals = answers.sides.response[sides], answers.sides.rival[sides]
    own, others = lengths[at], np.where(rivals < 0, np.median(lengths[at]), lengths[rivals])
    families = {family_of(model, study) for model in judging.readers[judge].judges} - {None}
    kin = np.array([family_of(model, study) in families for model in answers.models.names])
    models = Names(answers.models.codes[at], answers.models.names)
    shorter = (own < others) | ((own == others) & (rivals < 0))
    first = answers.shown_first(judge)[sides] if (rivals >= 0).any() else None
    return RowTraits(
        answers.questions[sides], models, kin[models.codes], own > others, shorter, first
    )


def substitution_of(
    name: str,
    judge: Counts,
    people: Mapping[str, Counts],
    marks: Sequence[str],
    questions: Counts,
    measure: Measure,
    epsilon: float,
    against: dict[str, Leans],
    points: Floats | None = None,
) -> Substitution:
    """`marks` names each number, and on a scale `points` gives its value."""
    found = trial(judge, people, questions, epsilon, points) if len(people) > 1 else None
    given = np.concatenate(list(people.values()))
    commonest = int(np.bincount(given[given >= 0], minlength=1).argmax())
    idle = found and trial(np.where(judge < 0, -1, commonest), people, questions, epsilon, points)
    if not (found and idle):
        why = f"two people must have marked the same {FEWEST_QUESTIONS} questions as the judge"
        reasons = dict.fromkeys(("advantage", "winning_rate", "passed", "guard"), why)
        sentence = f"Whether {name} can stand in for a person is untested: {why}."
        return Substitution(
            measure, epsilon, None, None, None, sentence, {}, None, against, reasons
        )
    guard = Guard(marks[commonest], idle.advantage, idle.passed)
    always = f'a judge that always says "{guard.mark}"'
    margin = f"allowing the judge a margin of {epsilon:g}"
    won = f"{sum(each.won for each in found.people.values())} of {len(found.people)} people"
    reasons = {"passed": f"{always} would pass too"} if guard.passed else {}
    if guard.passed:
        sentence = (
            f"These marks cannot show that {name} can stand in for a person: {always} passes."
        )
    elif found.passed:
        sentence = (
            f"{name} can stand in for a person on rows like these: {margin}, it did as well as "
            f"{won}, and {always} fails that test."
        )
        if len(people) == 2:
            sentence += (
                " With only two people, that means that it agrees with each within the margin of "
                "how often the other does."
            )
    else:
        sentence = (
            f"{name} has not shown that it can stand in for a person: {margin}, it did as well as "
            f"{won}, and half are needed."
        )
    passed = None if guard.passed else found.passed
    return Substitution(
        measure,
        epsilon,
        found.advantage,
        found.winning_rate,
        passed,
        sentence,
        found.people,
        guard,
        against,
        reasons,
    )


def verdicts(results: Substitutions) -> Iterator[str]:
    """Whether each judge can stand in for a person, or with one person how often it is right."""
    for judge, found in results.substitution.items():
        if found.people:
            yield found.sentence
            continue
        for person, each in found.against.items():
            if each.sensitivity and each.specificity:
                yield (
                    f"Against {person}, {judge} has a sensitivity of "
                    f"{_with_interval(percent, each.sensitivity.value, each.sensitivity.interval)} "
                    "and a specificity of "
                    f"{_with_interval(percent, each.specificity.value, each.specificity.interval)}."
                )


def _with_interval(show: Unit, value: float, interval: Ends | None) -> str:
    return show(value).text + (f" ({show(interval).text})" if interval else "")


def substitution(results: Substitutions) -> Section:
    id, title = "substitution", "Can a judge stand in for a person?"
    if not (found := results.substitution):
        return not_applicable(id, title, "it needs a model judge and a person")
    blocks = (
        block
        for number, (judge, each) in enumerate(found.items(), 1)
        for block in _of_a_judge(judge, each, f"{id}-{number}")
    )
    return section(id, title, *blocks)


def _of_a_judge(judge: str, found: Substitution, id: str) -> Iterator[Block | str]:
    yield found.sentence
    if found.guard:
        rows = (
            [person, each.n, percent(each.advantage), p_value(each.p), each.won]
            for person, each in found.people.items()
        )
        note = (
            "Each person is left out in turn, and competes with the judge at matching the others. "
            f"The judge does at least as well on {percent(found.advantage).text} of rows, and one "
            f'that always says "{found.guard.mark}" on {percent(found.guard.advantage).text}.'
        )
        columns = ["Left out", "Rows", "Judge at least as good", "p", "Could stand in"]
        yield table(id, f"{judge} against each person", columns, rows, note)
    for number, (person, each) in enumerate(found.against.items(), 1):
        note = (
            f"A lean is {judge}'s figure less {person}'s, so above 0 the judge is the more "
            "generous. Each question counts once, and the intervals are not corrected for how "
            "many there are."
        )
        if missing := [name for name in ("own_family", "length") if name in each.reasons]:
            note += "".join(
                " "
                + sentence(f"nothing is given by {name.replace('_', ' ')}: {each.reasons[name]}")
                for name in missing
            )
        title = f"Where {judge} leans, on the {count(each.n, 'row')} that {person} read too"
        columns = ["Figure", "Value", "95% interval"]
        yield table(f"{id}-leans-{number}", title, columns, _leans(each, found.measure), note)


def _leans(found: Leans, measure: Measure) -> Iterator[list[str | Cell]]:
    apart = gap_unit_of(measure)
    for label, recall in (("Sensitivity", found.sensitivity), ("Specificity", found.specificity)):
        if recall:
            label += f", of {count(recall.n, 'row')}"
            yield [label, percent(recall.value), percent(recall.interval)]
    for label, contrast in (
        ("Lean to its own family, less to others", found.own_family),
        ("Lean to longer responses, less to shorter", found.length),
    ):
        if contrast:
            yield [label, apart(contrast.value), apart(contrast.interval)]
    gaps = {"Lean to the side shown first": found.side, "Lean overall": found.overall}
    if len(found.models) > 1:
        gaps |= {f"Lean to {model}": gap for model, gap in found.models.items()}
    for label, gap in gaps.items():
        if gap:
            yield [label, apart(gap.mean), apart(gap.interval)]
