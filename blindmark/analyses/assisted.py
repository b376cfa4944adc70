"""What each person would have found on all rows, from their sample and a judge's marks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.bench import scores_of
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import Readers
from blindmark.db.blindfold import progress
from blindmark.db.events import Kind, history
from blindmark.db.imports import is_random_sample
from blindmark.db.kept import metric_names
from blindmark.db.marks import looked_before_scores, looked_between
from blindmark.db.reuse import unchanged_rows
from blindmark.db.rounds import round_of, rounds_of, unread_round
from blindmark.errors import BadInput, suggest
from blindmark.report.document import Section, decimal, section, table
from blindmark.report.wording import not_applicable, unit_of
from blindmark.rubric.measures import Measure
from blindmark.stats.arrays import Floats
from blindmark.stats.figures import EACH
from blindmark.stats.judges.assisted import UNLIKE, Assisted, as_prediction, assisted, sample_p
from blindmark.study.figures import measure_of
from blindmark.text import count, fold

_ROUGH_BELOW = 100  # marks


class Judging:
    """A study's judges, with the one that read most first, and its people."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._store, self.readers = inquiry.store, inquiry.of(Readers).readers
        self._answers, self.metrics = inquiry.answers, metric_names(inquiry.store)
        unread = unread_round(inquiry.store)
        self._rounds = [each for each in rounds_of(inquiry.store) if each.number != unread]
        marking = {name: self.readers[name] for name in inquiry.answers.active}
        judges = [name for name, each in marking.items() if sum(each.judges.values()) == each.marks]
        self.judges = sorted(judges, key=lambda name: -marking[name].marks)
        self.people = [name for name, each in marking.items() if not each.model_labelled]

    def judge_called(self, name: str) -> str:
        """The judge, or else the metric, that `--assist` names."""
        known = [*self.judges, *self.metrics]
        judge = next((each for each in known if fold(each) == fold(name)), None)
        if judge is None:
            fix = suggest(name, known) if known else "See the manual on model readers."
            cause = f'"{name}" is not a model reader with marks, nor a metric'
            raise BadInput(cause, where="--assist", fix=fix)
        if not self.people:
            fix = "Give one a sample: blindmark sheet --reader R --sample 150"
            raise BadInput("no person has marked anything", where="--assist", fix=fix)
        return judge

    def predicted(self, judge: str, person: str, measure: Measure) -> Floats:
        """What a judge or a metric makes of each side, on the scale of a person's values."""
        answers = self._answers
        values = answers.values(measure)
        if judge in self.judges:
            return self._unfitted(judge, person, values.of(judge))
        scores = scores_of(answers, judge)[answers.sides.response]
        return as_prediction(self._unfitted(judge, person, scores), values.of(person), measure.ends)

    def _tunable(self, judge: str, person: str) -> set[int]:
        """The rounds in which a judge or a metric could have been fitted to a person's marks."""
        looked = looked_between if judge in self.judges else looked_before_scores
        return looked(self._store, person, judge)

    def refusal(self, person: str, judge: str) -> str | None:
        """Why the record does not show this person's rows to be a fair sample, read alone."""
        store, info = self._store, self.readers[person]
        shares = [each.data["sample"] for each in history(store, Kind.BATCH, reader=person)]
        if info.imported:
            if info.imported < info.marks:
                return f"some of {person}'s marks were imported, and others given on a sheet"
            if not is_random_sample(store, person):
                return (
                    f"{person}'s rows were not declared a random sample (if they were drawn at "
                    "random, import the file again with --random-sample)"
                )
            if self._sample_p(person, judge) < UNLIKE:
                return (
                    f"{person}'s rows were declared a random sample, but {judge} scores them too "
                    f"unlike the other rows for that to be so (p < {UNLIKE})"
                )
        elif person in store.study.dealt_readers or not shares or shares[-1] == 1:
            return f"{person}'s rows are not a sample that blindmark drew"
        elif shares[-1] < max(share for share in shares if share < 1):
            return f"{person}'s sample shrank, so later rows had less chance of being in it"
        elif not self._has_finished(person):
            return f"{person} has not finished their sample"
        last = self._rounds[-1].number
        if last in looked_between(store, judge, person):
            return f"{judge}'s marks could be seen before {person} had finished"
        if last in self._tunable(judge, person):
            return f"{person}'s marks could be seen, and used to tune {judge}, before it finished"
        return None

    def _sample_p(self, person: str, judge: str) -> float:
        answers, sides = self._answers, self._answers.main_sides
        measure = measure_of(answers.study, answers.part)
        sampled = ~np.isnan(answers.values(measure).of(person)[sides])
        judged = self.predicted(judge, person, measure)[sides]
        return sample_p(judged, sampled, answers.questions[sides])

    def _unfitted(self, judge: str, person: str, values: Floats) -> Floats:
        """A judge's or a metric's values, less those that a look may have fitted to the person.

        Such a round's rows, and later rows that repeat them, all get one prediction, so that marks
        which were seen correct nothing. To drop the marks would leave a sample of changed rows.
        """
        store, rounds = self._store, self._rounds
        if len(rounds) == 1:
            return values
        spoilt = self._tunable(judge, person) | looked_between(store, judge, person)
        # Nothing shows when a metric, or a judge whose marks were imported, was last changed.
        is_witnessed = judge in self.judges and not self.readers[judge].imported
        last = max(spoilt, default=0) if is_witnessed else len(rounds)
        responses = self._answers.sides.response
        pks = self._answers.responses.index[responses]
        unfit = {pk for pk in pks if round_of(rounds, "attempts", pk) in spoilt}
        for round in rounds[1 : last + 1]:
            unfit |= unchanged_rows(store, round)
        within = pks.isin(unfit) & ~np.isnan(values) & self._answers.main[responses]
        return np.where(within, values[within].mean(), values) if within.any() else values

    def _has_finished(self, person: str) -> bool:
        done = next(each for each in progress(self._store) if each.reader == person)
        return done.handed_in and done.marked >= done.rows

    def declarations(self) -> Iterator[Limit]:
        for person in self.people if self.judges or self.metrics else ():
            if is_random_sample(self._store, person):
                text = f"That {person}'s rows were drawn at random was declared, and not witnessed."
                yield Limit("declared-sample", text, serious=True)


@dataclass(frozen=True, repr=False, kw_only=True)
class Assistance(Agreements):
    """The main figure of each person who read only some of the rows. A win rate has none."""

    assisted: dict[str, Assisted]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, judging, found = inquiry.answers, Judging(inquiry), {}
        measure = measure_of(inquiry.study, answers.part)
        for judge in judging.judges[:1]:
            values, sides = answers.values(measure), answers.overall(measure)
            for person in judging.people:
                if np.isnan(own := values.of(person)[sides]).any():
                    judged = judging.predicted(judge, person, measure)[sides]
                    given = own, judged, answers.questions[sides]
                    why = judging.refusal(person, judge)
                    found[person] = assisted(*given, measure, answers.estimator, judge, why)
        return {"assisted": found}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        second = self.second_reading
        # If a judge carries a sample to all rows, no second reading is due.
        if second.pending and all(each.value is None for each in self.assisted.values()):
            rows = count(second.rows, self.noun)
            text = f"Second read pending for {second.pending:,} of {rows}."
            yield Limit("second-read-pending", text, serious=self.calls == EACH)
        yield from _chosen_rows(inquiry)
        yield from Judging(inquiry).declarations()
        for person, each in self.assisted.items():
            if each.weight is not None and each.labelled < _ROUGH_BELOW:
                text = f"With under {_ROUGH_BELOW} marks, {person}'s assisted interval is rough."
                yield Limit("small-sample", text, serious=True)


def assisted_findings(results: Assistance) -> Iterator[str]:
    """A paragraph for each person whose sample can speak for all the rows."""
    for person, each in results.assisted.items():
        if each.value is None:
            continue
        show, rows = unit_of(each.measure), count(each.labelled + each.unlabelled, "open answer")
        ends = f" (95% interval {show(each.interval).text})" if each.interval else ""
        text = (
            f"Had {person} marked all {rows}, the {each.measure.phrase} would be about "
            f"{show(each.value).text}{ends}."
        )
        if each.worth is None:
            why = each.reasons["weight"]
            yield f"{text} That is from their sample of {each.labelled:,} alone, since {why}."
        else:
            yield (
                f"{text} That is from their sample of {each.labelled:,} and {each.judge}'s "
                f"model-labelled marks on the rest, and is worth {count(each.worth, 'human mark')}."
            )


def unassisted_findings(results: Assistance) -> Iterator[str]:
    """Why each other person has no such figure."""
    for person, each in results.assisted.items():
        if each.value is None and each.own.value is not None:
            yield (
                f"{person}'s marks cannot be carried over to the other rows: "
                f"{each.reasons['value']}. On their own {count(each.labelled, 'row')}, the "
                f"{each.measure.phrase} is {unit_of(each.measure)(each.own.value).text}."
            )


def assisted_section(results: Assistance) -> Section:
    id, title = "assisted", "What each person would have found on all rows"
    if not (found := results.assisted):
        return not_applicable(id, title, "it needs a model judge, and a person who read some rows")

    def row(person: str, each: Assisted) -> list[object]:
        show = unit_of(each.measure)
        figures = (each.value, each.interval, each.own.value, each.own.interval)
        return [person, each.labelled, *map(show, figures), decimal(each.weight, 2), each.worth]

    columns = ["Person", "Marked", "All rows", "95% interval", "Sample alone", "Its interval"]
    note = (
        "The weight is how far the judge's marks were trusted, from 0 to 1. The worth is how many "
        "human marks would give this width with no judge. No mark was merged or changed."
    )
    rows = (row(person, each) for person, each in found.items())
    grid = table(id, "", [*columns, "Weight", "Worth"], rows, note)
    return section(id, title, *assisted_findings(results), *unassisted_findings(results), grid)


def _chosen_rows(inquiry: Inquiry) -> Iterator[Limit]:
    """Whether the rows that were read again are unlike the rest of the busiest reader's."""
    answers = inquiry.answers
    if answers.members or len(answers.people) < 2:
        return
    values, sides = answers.values(measure_of(inquiry.study, answers.part)), answers.main_sides
    first = max(answers.people, key=lambda name: inquiry.of(Readers).readers[name].marks)
    again = values.among(answers.people).counts[sides] > 1
    if sample_p(values.of(first)[sides], again, answers.questions[sides]) < UNLIKE:
        text = (
            f"The rows that were read again are unlike the rest of {first}'s, so the agreement and "
            "the span are of chosen rows. The average has every row."
        )
        yield Limit("chosen-rows", text, serious=True)
