"""Criteria that are preferences: what `preference` has, for each of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from blindmark.analyses.agreement import Agreements, chance_corrected
from blindmark.analyses.inquiry import Inquiry
from blindmark.analyses.preference import Preference, Preferences, preference_on
from blindmark.analyses.preference_tables import preference_blocks
from blindmark.report.document import Block, Cell, Grid, Paragraph, decimal, percent, table
from blindmark.report.wording import span
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.figures import AVERAGE


@dataclass(frozen=True, repr=False)
class PreferenceResult(Preference):
    """A win of any grade is one win. The grades count in `agreement`."""

    kind: str
    measure: Measure


def preference_result(inquiry: Inquiry, criterion: Criterion, measure: Measure) -> PreferenceResult:
    answers, found = inquiry.answers, inquiry.of(Preferences).preference
    if not found or criterion != answers.rubric.main:
        found = preference_on(inquiry, measure, answers.agreement(answers.part, criterion))
    return PreferenceResult(**vars(found), kind=criterion.kind, measure=measure)


def _win_rate(results: Agreements, found: Preference, model: str) -> Ends | None:
    """The one that leads: the readers' average, or else the span between them."""
    if results.calls == AVERAGE:
        return span([at.win_rate]) if (at := found.average.models.get(model)) else None
    readings = (each for reader, each in found.readings.items() if reader not in results.apart)
    return span(each.models[model].win_rate for each in readings if model in each.models)


def win_rates(results: Agreements, criteria: Mapping[str, Preference]) -> Grid | None:
    """A column for each preference, if there is more than one."""
    if len(criteria) < 2:
        return None
    every = criteria.values()
    rows: list[list[str | Cell]] = [
        [model, *(percent(_win_rate(results, each, model)) for each in every)]
        for model in dict.fromkeys(model for each in every for model in each.models)
    ]
    kappas = [chance_corrected(each.agreement) for each in every]
    rows.append(["Readers agree", *(percent(each.agreement.rate) for each in every)])
    name = "Alpha" if any("alpha" in name for name, *_ in kappas) else "Kappa"
    rows.append([name, *(decimal(value) for _, value, _ in kappas)])
    note = "A win of any grade is one win, and a tie is half."
    if any(each.agreement.weights for each in every):
        note += f" {name} is weighted where there are grades."
    return table("win-rates", "Win rate on each criterion", ["Model", *criteria], rows, note)


def blocks_on(results: Agreements, found: Preference, id: str) -> Iterator[Block]:
    """Those of the section on pairs, each under an id of its own."""
    for each in filter(None, preference_blocks(results, found)):
        yield Paragraph(each) if isinstance(each, str) else replace(each, id=f"{id}-{each.id}")
