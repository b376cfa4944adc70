"""Pilot rounds: how far the readers agreed, on rows that tell no model or condition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import pandas as pd

from blindmark.analyses.agreement import in_plain_words
from blindmark.analyses.changes import wording_table
from blindmark.analyses.highlights import overlap_in_words
from blindmark.analyses.inquiry import Analysis, Found, Inquiry
from blindmark.db.bench import marks_by_hand
from blindmark.db.changes import rubrics_in
from blindmark.db.issued import key_for, markable_rows, own_entries
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.db.teams import (
    PilotRound,
    finished_pilots,
    pilot_hand_ins,
    pilot_rounds,
    tokens_swapped,
)
from blindmark.display import Result
from blindmark.readers.batches import issued_rows
from blindmark.readers.panes import Presented, Presenter
from blindmark.report.document import Block, Paragraph, Section, decimal, percent, section, table
from blindmark.report.wording import not_applicable
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import row_name, verdict_under
from blindmark.sheets.rows import Row, Verdict
from blindmark.stats.agreement import Agreement, agreement_of
from blindmark.stats.estimates import Estimator
from blindmark.stats.overlap import with_overlap
from blindmark.stats.units import agreement_on_units
from blindmark.text import count


@dataclass(frozen=True)
class Pilot(Result):
    """One round. `rubric` is as it then stood, and a disagreement's id is its row's number.

    `agreement` is on the main criterion, and `criteria` on each other one, with ticks as a whole.
    """

    round: int
    at: str
    rows: int
    handed_in: list[str]
    rubric: dict[str, Any]
    agreement: Agreement
    criteria: dict[str, Agreement]


@dataclass(frozen=True)
class PilotRow:
    """`row` is as a reader saw it, and `entries` has each reader's as they handed it in.

    For a pair, everyone's left and right are those of `row`.
    """

    number: int
    row: Row
    entries: dict[str, Verdict]


@dataclass(frozen=True)
class PilotReview:
    """A round as it may be shown to its readers, with the disputed rows first."""

    round: int
    rubrics: dict[str, Rubric]
    readers: list[str]
    agreement: Agreement
    rows: list[PilotRow]
    summary: Pilot


def finished_pilot(store: Store, round: int | None = None) -> PilotReview | None:
    """That round, or else the latest, if it is ended or all have handed it in. It is no look."""
    for pilot in reversed(finished_pilots(store)):
        if round in (None, pilot.number):
            return _review(store, pilot, shown=True)
    return None


def _set_aside(store: Store, pilot: PilotRound, *, shown: bool) -> Iterator[tuple[PilotRow, str]]:
    """Each row, with its item. It was on no sheet, so it is blank unless it is to be `shown`."""
    data, [(part, rubric)] = pilot.start.data, rubrics_in(pilot.start.data).items()
    assert pilot.end
    markable = {row_name(row.attempt, row.key): row for row in markable_rows(store)}
    rows = {name: markable[name] for name in data["rows"] if name in markable}
    presenter = Presenter(store, "", list(rows.values())) if shown else None
    marks = marks_by_hand(store, data["rows"], pilot.end.data["marks"])
    for number, name in enumerate(data["rows"], 1):
        if name not in rows:
            continue
        blank = Presented(Row(name, part, "", ()), False, ())
        row, _, _, swapped = presenter.row(name, rows[name], part) if presenter else blank
        sides = {
            c.name: {c.unshuffled(n, bool(swapped)): n for n in c.names()} for c in rubric.criteria
        }
        entries = {}
        for reader in data["readers"]:
            mark = marks.get((name, reader))
            said = verdict_under(rubric, mark.said, mark.turned).answers if mark else {}
            as_shown = {key: sides[key].get(value, value) for key, value in said.items()}
            entries[reader] = Verdict(name, as_shown, rubric.mark_of(as_shown))
        yield PilotRow(number, row, entries), rows[name].item


def _review(store: Store, pilot: PilotRound, *, shown: bool = False) -> PilotReview:
    data, handed_in = pilot.start.data, pilot_hand_ins(store, pilot)
    numbers = {name: number for number, name in enumerate(data["rows"], 1)}
    rows: dict[int, PilotRow] = {}
    [(part, rubric)] = rubrics_in(data).items()
    items, sides = {}, dict[int, bool]()
    # A person's sheet first, since a model's lacks any sealed question.
    for reader in sorted(data["batches"], key=store.study.judges.__contains__):
        # A mark that was changed after the discussion would flatter the agreement.
        through = handed_in.get(reader, pilot.end.data["marks"] if pilot.end else None)
        entries = {entry.token: entry for entry in own_entries(store, reader, through)}
        key, swapped = key_for(store, reader), tokens_swapped(store, reader)
        for row in issued_rows(store, reader, data["batches"][reader]):
            issued = key[row.token]
            number = numbers[row_name(issued.attempt, issued.key)]
            items[number] = issued.item
            entered = rows.setdefault(number, PilotRow(number, row, {})).entries
            entry, side = entries.get(row.token, Verdict(row.token)), row.token in swapped
            if side != sides.setdefault(number, side):
                given = (c for c in rubric.criteria if c.name in entry.answers)
                entry = entry.answered(
                    rubric, {c.name: c.mirrored(entry.answers[c.name]) for c in given}
                )
            entered[reader] = entry
    for each, item in () if data["batches"] else _set_aside(store, pilot, shown=shown):
        rows[each.number], items[each.number] = each, item
    readers = list(data["batches"] or data["readers"])
    in_order = [rows[number] for number in sorted(rows)]
    questions = pd.factorize(pd.Series([items[row.number] for row in in_order]))[0]

    def agreement(criterion: Criterion, main: bool) -> Agreement:
        ids, study = [str(row.number) for row in in_order], store.study
        lines = [
            (at, place, entry.answers[criterion.name])
            for at, row in enumerate(in_order)
            for place, entry in enumerate(row.entries[r] for r in readers)
            if entry.mark and criterion.name in entry.answers
        ]
        if criterion.unit:
            return agreement_on_units(criterion, lines, ids, questions, readers, study)
        given = [[_answer(row.entries[r], criterion, main) for r in readers] for row in in_order]
        used = sorted({answer for row in given for answer in row if answer})
        names = [mark.name for mark in criterion.summaries if main or not criterion.parts]
        table, marks = (
            pd.DataFrame(given, ids, readers, dtype="str"),
            [*dict.fromkeys(names + used)],
        )
        weights = rubric.weights(criterion, study.analysis.weights)
        analysis = msgspec.structs.replace(study.analysis, weights=weights)
        found = agreement_of(table, marks, analysis, study.seed, questions)
        return with_overlap(found, criterion, lines, ids, questions, Estimator.of(study))

    summary = Pilot(
        pilot.number,
        pilot.start.at,
        len(rows),
        [r for r in readers if r in handed_in or not data["batches"]],
        rubric=secrets_of(store).withhold_within(data["rubrics"][part]),
        agreement=agreement(rubric.main, True),
        criteria={c.name: agreement(c, False) for c in rubric.criteria[1:] if c.required},
    )
    in_order.sort(
        key=lambda row: not rubric.disputed(v.answers for v in row.entries.values() if v.mark)
    )
    return PilotReview(pilot.number, {part: rubric}, readers, summary.agreement, in_order, summary)


def _answer(entry: Verdict, criterion: Criterion, main: bool) -> str | None:
    if main or entry.mark is None or criterion.name not in entry.answers:
        return entry.mark if main else None
    said = criterion.write if criterion.parts else criterion.category
    return said(entry.answers[criterion.name])


@dataclass(frozen=True, repr=False, kw_only=True)
class Pilots(Analysis):
    pilots: tuple[Pilot, ...]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        store = inquiry.store
        return {"pilots": tuple(_review(store, each).summary for each in pilot_rounds(store))}


def pilots(results: Pilots) -> Section:
    if not results.pilots:
        return not_applicable("pilots", "Pilot rounds", "there was no pilot")
    lead = (
        "These rows were for settling the guidance or tuning a judge, and are in no other result."
    )
    blocks = (
        block
        for each in results.pilots
        for block in (
            *pilot_blocks(each),
            wording_table(
                f"pilot-{each.round}-rubric", f"The rubric in round {each.round}", each.rubric
            ),
        )
    )
    return section("pilots", "Pilot rounds", lead, *blocks)


def pilot_blocks(pilot: Pilot) -> Iterator[Block]:
    text = f"Round {pilot.round}: {count(pilot.rows, 'row')}. "
    text += in_plain_words(pilot.agreement, "row") + overlap_in_words(pilot.agreement)
    yield Paragraph(text, "lead")
    if late := [reader for reader in pilot.agreement.readers if reader not in pilot.handed_in]:
        yield Paragraph(f"It was not handed in by {', '.join(late)}.", "warning")
    if pilot.criteria:
        rows = (
            [name, each.n, each.agreed, percent(each.rate), decimal(each.alpha)]
            for name, each in pilot.criteria.items()
        )
        columns = ["Other criterion", "Rows", "Agreed", "Agreement", "Krippendorff's alpha"]
        notes = (
            f"{name}:{text}" for name, c in pilot.criteria.items() if (text := overlap_in_words(c))
        )
        yield table(f"pilot-{pilot.round}", "", columns, rows, " ".join(notes))
