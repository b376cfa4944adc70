"""The results of `table` and `versus`, by themselves or as part of a study's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from blindmark.analyses.assisted import Judging
from blindmark.analyses.changes import Changes
from blindmark.analyses.inquiry import Found, Inquiry, Limit, frames_of, warnings_of
from blindmark.analyses.models.drift import with_drift
from blindmark.analyses.models.grids import criteria_grid, grid_of
from blindmark.analyses.models.narrowing import Narrowing, narrowed_to
from blindmark.analyses.models.records import Record, cell_records, pair_records
from blindmark.analyses.models.scope import Scope, all_of, groups_of, names_to_break_by, scope_of
from blindmark.analyses.models.table import (
    Breakdown,
    breakdown_grid,
    breakdown_of,
    breakdown_plot,
    own_outcomes,
)
from blindmark.analyses.models.versus import HIGHER, LOWER, NO_DIFFERENCE, Versus, versus_of
from blindmark.analyses.models.versus_tables import (
    claims,
    has_ranks,
    ranks_grid,
    versus_grid,
    versus_plot,
)
from blindmark.analyses.readers import Readers
from blindmark.analyses.rounds import UNREAD_CHANGES, Rounds
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import Unblinded
from blindmark.display import Brief
from blindmark.errors import BadInput, BlindmarkError, CheckFailed, Undecided
from blindmark.progress import OnProgress
from blindmark.report.document import Grid, Paragraph, Plot, Section, percent, section, table
from blindmark.report.wording import not_applicable
from blindmark.rubric.measures import ACCURACY
from blindmark.stats.arrays import Counts
from blindmark.stats.estimates import Gap
from blindmark.stats.figures import EACH, NOT_GIVEN, Figure, Groups, Labels, Measured, contrast
from blindmark.stats.judges.assisted import Assisted, assisted, assisted_gap
from blindmark.text import count

_MOST_NOTES = 6


@dataclass(frozen=True, repr=False)
class Provenance(Brief):
    """What goes with any figure. `model_labelled` names the readers that are models.

    `where` has the values that the rows were narrowed to, by name.
    """

    title: str
    limits: list[Limit]
    model_labelled: list[str]
    where: dict[str, list[str]]


@dataclass(frozen=True, repr=False)
class TableResult(Provenance, Breakdown):
    """All that `blindmark table --json` prints. `other_criteria` has each further criterion."""

    other_criteria: dict[str, Breakdown]

    def records(self) -> Iterator[Record]:
        return cell_records((self, *self.other_criteria.values()), narrowed_to(self.where))

    def long_rows(self) -> Iterator[dict[str, object]]:
        return (row for record in self.records() for row in record.long())


@dataclass(frozen=True, repr=False)
class VersusResult(Provenance, Versus):
    """All that `blindmark versus --json` prints."""

    def records(self) -> Iterator[Record]:
        return pair_records(self, narrowed_to(self.where))

    def long_rows(self) -> Iterator[dict[str, object]]:
        return (row for record in self.records() for row in record.long())


def table_result(seen: Unblinded, selection: Selection, on_progress: OnProgress) -> TableResult:
    scope, groups, judge, about, inquiry = _prepared(seen, selection, on_progress)
    found = breakdown_of(scope, groups, inquiry.items, judge.figures(groups) if judge else None)
    found = replace(found, notes=_noted(found.notes, judge))
    is_one = selection.rate or selection.criterion or selection.every or judge or groups.by[1:]
    others = {} if is_one else _other_criteria(inquiry, scope, groups.by)
    return TableResult(**vars(found), **vars(about), other_criteria=others)


def _other_criteria(inquiry: Inquiry, first: Scope, by: Sequence[str]) -> dict[str, Breakdown]:
    """The same rows, on each criterion after the first."""
    answers, items, found = inquiry.answers, inquiry.items, {}
    for each in inquiry.study.rubric_of(first.part).required[1:] if first.part else ():
        which = Selection(criterion=each.name, condition=first.condition)
        scope = scope_of(answers, by, which, first.where)
        groups = groups_of(answers, items, scope.responses, by)
        found[each.name] = breakdown_of(scope, groups, items)
    return found


def versus_result(
    seen: Unblinded, models: Sequence[str], selection: Selection, on_progress: OnProgress
) -> VersusResult:
    scope, groups, judge, about, inquiry = _prepared(seen, selection, on_progress, ("model",))
    found = versus_of(
        scope, groups, models, on_progress, judge.gaps if judge else contrast, selection.against
    )
    notes = _noted(found.notes, judge)
    if about.where:
        notes.append("A claim holds only if those rows were chosen before the results were seen.")
    found = with_drift(replace(found, notes=notes), inquiry)
    return VersusResult(**vars(found), **vars(about))


def failure(result: VersusResult, call: str) -> BlindmarkError | None:
    """Why `--fail-if` does not pass. It passes only if every pair got some other firm call."""
    if failed := [pair for pair in result.pairs if pair.call == call]:
        first, second = failed[0].models
        return CheckFailed(f"{first} has a {call} {result.measure.phrase} than {second}.")
    open_ = [p.sentence for p in result.pairs if p.call not in (HIGHER, LOWER, NO_DIFFERENCE)]
    open_ += [limit.text for limit in result.limits if limit.id == UNREAD_CHANGES]
    return Undecided(f"No call can be made. {open_[0]}") if open_ else None


class _Assistant:
    """Assists each of the people's figures where it can, and `notes` why not where it cannot."""

    def __init__(self, judging: Judging, name: str, scope: Scope) -> None:
        self._judge = judge = judging.judge_called(name)
        values = scope.answers.values(scope.measured.measure)
        own = {person: values.of(person)[scope.sides] for person in judging.people}
        given = "marks" if judge in judging.judges else "scores"
        note = (
            "Each figure is what that person would have found on all rows, estimated from their "
            f"sample and {judge}'s {given} on the rest."
        )
        notes = [*scope.notes, note, *(each.text for each in judging.declarations())]
        measured = replace(scope.measured, readings=own, apart=(), average=None, given=NOT_GIVEN)
        self.scope = replace(scope, measured=measured, notes=notes, calls=EACH)
        self._judged = {r: judging.predicted(judge, r, measured.measure)[scope.sides] for r in own}
        self._refusals = {person: judging.refusal(person, judge) for person in own}
        self.notes: list[str] = []

    def figures(self, groups: Groups) -> list[Figure]:
        measured = self.scope.measured
        return [
            Figure.of({r: self._figure(r, rows, by) for r in measured.readings}, measured.lacking)
            for rows, by in zip(groups, groups.labels, strict=True)
        ]

    def _figure(self, person: str, rows: Counts, by: Labels) -> Assisted:
        measured = self.scope.measured
        marked, judged = measured.readings[person], self._judged[person]
        given = marked[rows], judged[rows], measured.questions[rows]
        found = assisted(
            *given, measured.measure, measured.estimator, self._judge, self._refusals[person]
        )
        if found.weight is not None:
            return found
        self._note(
            person, found.reasons["weight"], ", ".join(filter(None, by.values())) or "the rest"
        )
        own, why = found.own, {name: found.reasons[name] for name in ("weight", "worth")}
        return replace(
            found, value=own.value, interval=own.interval, se=own.se, reasons=own.reasons | why
        )

    def gaps(self, measured: Measured, first: Counts, second: Counts) -> dict[str, Gap]:
        found, models = contrast(measured, first, second), self.scope.answers.responses["model"]
        names = (
            models.iloc[at] for rows in (first, second) for at in self.scope.responses[rows[:1]]
        )
        pair = " against ".join(names)
        for person, values in measured.readings.items():
            gap = self._refusals[person] or assisted_gap(
                values, self._judged[person], measured.questions, measured.measure, first, second
            )
            if isinstance(gap, Gap):
                found[person] = gap
            else:
                self._note(person, gap, pair)
        return found

    def _note(self, person: str, why: str, group: str) -> None:
        where = "" if why == self._refusals[person] else f" for {group}"
        self.notes.append(f"The figure{where} is {person}'s own, on their rows alone: {why}.")


def _noted(notes: list[str], judge: _Assistant | None) -> list[str]:
    more = list(dict.fromkeys(judge.notes)) if judge else []
    if len(more) > _MOST_NOTES:
        more[_MOST_NOTES:] = [f"So it is for {len(more) - _MOST_NOTES:,} more."]
    return [*notes, *more]


def _prepared(
    seen: Unblinded, selection: Selection, on_progress: OnProgress, between: tuple[str, ...] = ()
) -> tuple[Scope, Groups, _Assistant | None, Provenance, Inquiry]:
    with seen.store.one_moment():
        inquiry = Inquiry(seen, frames_of(seen, on_progress, scan=False))
        limits, items = inquiry.limits(Changes, Rounds), inquiry.items
        readers = inquiry.of(Readers).readers
    answers = inquiry.answers
    by = names_to_break_by(answers.responses, selection.by)
    if between and "model" in by:
        raise BadInput("models are what is compared here", fix="Leave out --by model.")
    if selection.every and selection.assist:
        raise BadInput("--every has no assisted figure", fix="Leave out one of the two.")
    where = Narrowing.of(selection.where, answers.responses, items)
    scope, judge = scope_of(answers, between + by, selection, where), None
    if selection.assist is not None:
        judge = _Assistant(Judging(inquiry), selection.assist, scope)
        scope = judge.scope
    labelled = [r for r in answers.active if readers[r].model_labelled]
    groups = groups_of(answers, items, scope.responses, by)
    limits = [*own_outcomes(scope, items), *limits]
    about = Provenance(inquiry.study.title, limits, labelled, where.values)
    return scope, groups, judge, about, inquiry


def table_sections(result: TableResult) -> list[Section]:
    labelled = result.model_labelled
    blocks = grid_of(result, result.other_criteria, labelled), breakdown_plot(result, labelled)
    return [section("table", result.title, *blocks, *warnings_of(result.limits))]


def versus_sections(result: VersusResult) -> list[Section]:
    labelled = result.model_labelled
    return [
        section(
            "versus",
            result.title,
            Paragraph(claims(result), "lead"),
            ranks_grid(result),
            versus_grid(result, labelled),
            versus_plot(result, labelled),
            *warnings_of(result.limits),
        )
    ]


_MOST_COMPARED, _MOST_TRIES = 20, 5  # models, and tries running


@dataclass(frozen=True, repr=False, kw_only=True)
class Models(Readers):
    """`every` has the table for 2 tries running, 3 and so on, where questions were repeated.

    `other_criteria` has it for each criterion after the first.
    """

    by_model: Breakdown | None
    other_criteria: dict[str, Breakdown]
    versus: Versus | None
    every: dict[str, Breakdown]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, whole, versus, every, others = inquiry.answers, None, None, {}, {}
        why = f"over {_MOST_COMPARED} models are compared only by `blindmark versus`"
        try:
            scope = scope_of(answers, ["model"], Selection())
            groups = groups_of(answers, inquiry.items, scope.responses, ["model"])
            whole = breakdown_of(scope, groups, inquiry.items)
            others = _other_criteria(inquiry, scope, groups.by)
            if whole.measure == ACCURACY:
                most = min(np.bincount(scope.tried).max(initial=0), _MOST_TRIES)
                every = {
                    str(k): breakdown_of(all_of(scope, k), groups, inquiry.items)
                    for k in range(2, most + 1)
                }
            if len(whole.cells) <= _MOST_COMPARED:
                scope = replace(scope, measured=answers.worth_testing(scope.measured))
                versus = versus_of(scope, groups_of(answers, inquiry.items, scope.responses, []))
                versus = with_drift(versus, inquiry)
        except BadInput as refusal:
            why = refusal.cause
        found = {"by_model": whole, "versus": versus}
        reasons = {name: why for name, each in found.items() if each is None}
        return {**found, "other_criteria": others, "every": every, "reasons": reasons}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if not (self.by_model and inquiry.store.left_out):
            return ()
        return own_outcomes(scope_of(inquiry.answers, ["model"], Selection()), inquiry.items)


def model_blocks(results: Models) -> list[Grid | Plot | None]:
    """The main figure for each of two or more models, its plot, and every criterion's."""
    found, labelled = results.by_model, results.labelled
    if found is None or len(found.cells) < 2:
        return []
    ranks = results.versus.ranks if results.versus and has_ranks(results.versus) else None
    criteria = (
        criteria_grid(found, others, labelled) if (others := results.other_criteria) else None
    )
    return [breakdown_grid(found, labelled, ranks), breakdown_plot(found, labelled), criteria]


def comparisons(results: Models) -> Section:
    title = "Model against model"
    if (found := results.versus) is None:
        return not_applicable("versus", title, results.reasons.get("versus", "it was not computed"))
    return section("versus", title, claims(found), versus_grid(found, results.labelled))


def every_time(results: Models) -> Section:
    title = "Right every time"
    if not (results.every and results.by_model):
        return not_applicable("every", title, "no question was tried more than once")
    tables = {"1": results.by_model, **results.every}.items()
    rows = (
        [
            cells[0].by["model"],
            *(percent(cell.leading(results.by_model.calls)[0]) for cell in cells),
        ]
        for cells in zip(*(each.cells for _, each in tables), strict=True)
    )
    columns = ["Model", *(count(int(times), "try", "tries") for times, _ in tables)]
    note = (
        "The chance that so many tries at a question are all right. `table --every` has intervals."
    )
    return section("every", title, table("every", "", columns, rows, note))
