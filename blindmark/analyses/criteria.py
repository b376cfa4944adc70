"""Each criterion of the main rubric, and each named rate: their figures and agreement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from blindmark.analyses.agreement import Agreements, agreement, agreement_blocks, chance_corrected
from blindmark.analyses.grades import PreferenceResult, blocks_on, preference_result
from blindmark.analyses.highlights import overlap_table
from blindmark.analyses.inquiry import Found, Inquiry
from blindmark.analyses.readers import reader_name, reading_names
from blindmark.analyses.readings.analysis import Readings
from blindmark.report.document import (
    Block,
    Cell,
    Grid,
    Paragraph,
    Section,
    Unit,
    decimal,
    p_value,
    percent,
    points,
    section,
    table,
)
from blindmark.report.wording import ends_in_words, gap_unit_of, not_applicable, sentence, unit_of
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.measures import Measure
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import STRICT, Answers
from blindmark.stats.estimates import Estimate, Gap
from blindmark.stats.figures import AVERAGE, Figure, contrast, estimate
from blindmark.stats.overlap import with_overlap
from blindmark.stats.significance import sign_test
from blindmark.study.figures import named_rates, share_of
from blindmark.text import capital

_NO_CORRECT = "the criterion calls no mark correct: see each mark's share"


@dataclass(frozen=True)
class TickResult(Figure):
    agreement: Agreement


@dataclass(frozen=True)
class CriterionResult(Figure):
    """The figure is `measure`: a scale's mean, or the share that are correct, or have any tick.

    `marks` has the share of each mark, or of each number of a short scale. Readers agree on ticks
    if they gave the same set. `gaps` has each reader's first condition less the second,
    where both are open.
    """

    kind: str
    measure: Measure | None
    agreement: Agreement
    marks: dict[str, Figure]
    ticks: dict[str, TickResult]
    gaps: dict[str, Gap]


@dataclass(frozen=True)
class TaggedResult(CriterionResult):
    """`tags` has its figure again, on each tag's part of the answers."""

    tags: dict[str, Figure]


@dataclass(frozen=True, repr=False, kw_only=True)
class Criteria(Readings):
    """A plain preference is not here, since it has no name: see `preference`."""

    criteria: dict[str, CriterionResult | PreferenceResult]
    rates: dict[str, Figure]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, main = inquiry.answers, inquiry.of(Agreements).agreement
        criteria: dict[str, CriterionResult | PreferenceResult] = {}
        for each in answers.rubric.required if len(answers.main_sides) else ():
            if not ((measure := each.measure) and measure.no_overall):
                criteria[each.name] = _criterion(answers, each, main)
            elif each.title:
                criteria[each.name] = preference_result(inquiry, each, measure)
        rates = named_rates(inquiry.study) if answers.part == inquiry.study.main_part else {}
        return {
            "criteria": criteria,
            "rates": {name: _figure(answers, measure) for name, measure in rates.items()},
        }

    @property
    def figures(self) -> dict[str, CriterionResult]:
        """The criteria that have an overall value, which a win rate has not."""
        return {n: each for n, each in self.criteria.items() if isinstance(each, CriterionResult)}

    @property
    def preferences(self) -> dict[str, PreferenceResult]:
        return {n: each for n, each in self.criteria.items() if isinstance(each, PreferenceResult)}


def _figure(answers: Answers, measure: Measure) -> Figure:
    measured = answers.measured(measure, answers.main_rows, sound=True)
    return estimate(answers.worth_testing(measured))[0]


def _criterion(answers: Answers, criterion: Criterion, main: Agreement) -> CriterionResult:
    """`main` is the agreement on the rubric's marks."""
    rubric, measure = answers.rubric, criterion.measure
    names = () if criterion.why_uncounted else criterion.names()
    shares = {name: _figure(answers, share_of(rubric, criterion, name)) for name in names}
    if measure:
        figure = _figure(answers, measure)
    else:
        reasons = dict.fromkeys(("value", "interval", "se"), _NO_CORRECT)
        counts = next(iter(shares.values())).readings.items()
        blank = {r: Estimate(at.n, at.questions, 0, None, None, None, reasons) for r, at in counts}
        figure = Figure.of(blank, _NO_CORRECT, answers.apart)
    ticks = {
        name: TickResult(**vars(shares.pop(name)), agreement=answers.agreement(answers.part, part))
        for part in criterion.parts
        for name in part.names()
    }
    is_the_mark = criterion == rubric.main and not ticks
    first, second = answers.matched
    both_open = len(first) and np.isin([first, second], answers.main_sides).all()
    gaps: dict[str, Gap] = {}
    if measure and both_open:
        measured = answers.measured(measure)
        for each in (measured, measured.averaged) if answers.calls == AVERAGE else (measured,):
            gaps |= contrast(each, first, second, matched=True)
    agreement = main if is_the_mark else answers.agreement(answers.part, criterion)
    given = answers.each_answer(answers.part, criterion, agreement.readers)
    ids = cast(Sequence[str], answers.subjects["id"].array)
    agreement = with_overlap(agreement, criterion, given, ids, answers.asked, answers.estimator)
    found = CriterionResult(
        **vars(figure),
        kind=criterion.kind,
        measure=measure,
        agreement=agreement,
        marks=shares,
        ticks=ticks,
        gaps=gaps,
    )
    if not criterion.column:
        return found
    tags = {tag: _figure(answers, each) for tag, each in answers.tags(criterion).items()}
    return TaggedResult(**vars(found), tags=tags)


def titled(results: Criteria) -> dict[str, CriterionResult | PreferenceResult]:
    """The criteria, unless the rubric is a plain list of marks, which other sections show."""
    return {name: each for name, each in results.criteria.items() if name in results.asked.named}


def overview(results: Criteria) -> Grid | None:
    """A row for each criterion's figure and each named rate, if there is more than one."""
    criteria, rates = results.figures if titled(results) else {}, results.rates
    rows = [
        row
        for name, each in criteria.items()
        if any(figure.leading(results.calls)[0] for figure in (each, *each.marks.values()))
        for row in _rows(results.asked[name], each, results.calls)
    ]
    rows += [_row(f"Rate of {name}", each, results.calls) for name, each in rates.items()]
    if not rows or len(titled(results)) + len(rates) < 2 - bool(results.span["accuracy"] and rates):
        return None
    names = dict.fromkeys(chance_corrected(each.agreement)[0] for each in criteria.values())
    kappa = "Alpha" if any("alpha" in name for name in names) else "Kappa"
    note = "Kappa is weighted on a scale." if any("Weighted" in name for name in names) else ""
    columns = ["Figure", "Value", "95% interval", "Readers agree", kappa]
    return table(
        "criteria", "Each figure, and how far the readers agreed on it", columns, rows, note
    )


def _rows(asked: Criterion, found: CriterionResult, calls: str) -> Iterator[list[str | Cell]]:
    name = asked.name
    if measure := found.measure:
        label = f"{name}: {asked.figure}"
        if measure.kind == "mean":
            label += f", {ends_in_words(measure)}"
        unit = unit_of(measure)
        yield [label, *map(unit, found.leading(calls)), *_agreed(found.agreement)]
    else:
        for place, (mark, share) in enumerate(found.marks.items()):
            yield _row(f"{name}: {mark}", share, calls, None if place else found.agreement)
    for tick, each in found.ticks.items():
        yield _row(f"{name}: {tick}", each, calls, each.agreement)


def _row(
    label: str, share: Figure, calls: str, agreement: Agreement | None = None
) -> list[str | Cell]:
    return [label, *map(percent, share.leading(calls)), *_agreed(agreement)]


def _agreed(agreement: Agreement | None) -> tuple[Cell, Cell]:
    if agreement is None:
        return Cell(None, ""), Cell(None, "")
    return percent(agreement.rate), decimal(chance_corrected(agreement)[1])


def criteria(results: Criteria) -> Section:
    title, found = "Each criterion", titled(results)
    if not found:
        return not_applicable("criteria", title, "the rubric has one set of marks")
    blocks = (
        block
        for number, (name, each) in enumerate(found.items(), 1)
        for block in (
            _blocks(results, name, each, f"criterion-{number}")
            if isinstance(each, CriterionResult)
            else _preference_blocks(results, name, each, f"criterion-{number}")
        )
    )
    return section("criteria", title, *blocks)


def _preference_blocks(
    results: Criteria, name: str, found: PreferenceResult, id: str
) -> Iterator[Block]:
    yield Paragraph(name, "lead")
    if name == next(iter(results.criteria)):
        yield Paragraph("This is the first criterion: see “Side by side”.")
    else:
        yield from blocks_on(results, found, id)
        yield from _agreement_blocks(results, name, found.agreement, id)


def _blocks(results: Criteria, name: str, found: CriterionResult, id: str) -> Iterator[Block]:
    readings = reading_names(results, found.readings)
    averaged = {AVERAGE: "Average"} if results.calls == AVERAGE else {}
    figures = [(label, each, percent) for label, each in (found.marks | found.ticks).items()]
    if found.measure:
        figures.append((capital(results.asked[name].figure), found, unit_of(found.measure)))
    rows = (
        [
            label,
            *map(unit, (value,) if averaged else ()),
            *(unit(each.readings[r].value) for r in readings),
            unit(ends),
        ]
        for label, each, unit in figures
        for value, ends in [each.leading(results.calls)]
    )
    yield Paragraph(name, "lead")
    columns = [
        "Tick" if found.ticks else "Mark",
        *averaged.values(),
        *readings.values(),
        "95% interval",
    ]
    notes = [sentence(why) for why in list(figures[0][1].reasons.values())[:1]]
    if STRICT in readings:
        notes.append("At least and at most settle every dispute against that figure, and for it.")
    if found.ticks:
        notes.append("An answer may have several or none, so the shares need not make 100%.")
    elif STRICT in readings and found.marks:
        notes.append("So those two columns need not make 100%.")
    has_shares = found.marks or found.ticks
    title = f"The share of answers with each {columns[0].lower()}" if has_shares else "Its figure"
    yield table(id, title, columns, rows, " ".join(notes))
    if isinstance(found, TaggedResult) and found.tags and found.measure:
        yield _tags(found.tags, unit_of(found.measure), results.calls, f"{id}-tags")
    if found.gaps and found.measure and (paired := results.paired):
        unit, readings = gap_unit_of(found.measure), averaged | readings
        yield table(
            f"{id}-gap",
            f"The gap, {paired.first} less {paired.second}"
            + (", in points" if unit is points else ""),
            ["Reading", "Gap", "95% interval", "Higher", "Lower", "Sign test p", "Sign-flip p"],
            (
                [
                    *(readings[r], unit(gap.mean), unit(gap.interval), gap.higher, gap.lower),
                    *(p_value(sign_test([1] * gap.higher + [-1] * gap.lower).p), p_value(gap.p)),
                ]
                for r, gap in found.gaps.items()
                if r in readings
            ),
            f"Higher and lower count questions, of {next(iter(found.gaps.values())).questions:,}.",
        )
    if overlap := overlap_table(found.agreement, f"{id}-overlap"):
        yield overlap
    elif found.agreement != results.agreement:
        yield from _agreement_blocks(results, name, found.agreement, id, ticks=bool(found.ticks))


def _agreement_blocks(
    results: Criteria, name: str, found: Agreement, id: str, *, ticks: bool = False
) -> Iterator[Block]:
    if found.n:
        names = {reader: reader_name(results, reader) for reader in results.readers}
        same = ": here that is giving the very same ticks" if ticks else ""
        yield Paragraph(f"How far the readers agreed on “{name}”{same}.")
        blocks = agreement_blocks(found, f"{id}-agreement", names, "questions")
        # Sets of ticks are too many for a table of each against each.
        yield from (b for b in blocks if not (ticks and "-confusion" in getattr(b, "id", "")))


def _tags(tags: dict[str, Figure], unit: Unit, calls: str, id: str) -> Grid:
    def n(each: Figure) -> int:
        return (
            each.average
            if calls == AVERAGE and each.average
            else next(iter(each.readings.values()))
        ).n

    rows = ([tag, n(each), *map(unit, each.leading(calls))] for tag, each in tags.items())
    note = "A tag's score leaves out the answers in which its checks have no points above 0."
    return table(
        id, "The score for each tag", ["Tag", "Answers", "Score", "95% interval"], rows, note
    )


def main_agreement(results: Criteria) -> Section:
    names = list(titled(results))
    return agreement(
        results, f"This is for “{names[0]}”, the first criterion." if names[1:] else None
    )
