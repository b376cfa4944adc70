"""Starting and ending a pilot round, in which everyone marks the same rows."""

import math

from blindmark.db.bench import marks_by_hand
from blindmark.db.blindfold import is_unblinded, progress
from blindmark.db.changes import as_recorded
from blindmark.db.events import Kind, history, log
from blindmark.db.issued import markable_rows
from blindmark.db.pairs import make_pairs
from blindmark.db.store import Store
from blindmark.db.teams import main_round_began, open_pilot, pilot_hand_ins, pilot_rounds, rows_due
from blindmark.errors import BadInput, HeldBack
from blindmark.readers.batches import Stock, issue_batch
from blindmark.readers.deals import groups_by_model, in_turn
from blindmark.readers.delivery import share_in
from blindmark.sheets.codec import row_name
from blindmark.study.plan_form import digest
from blindmark.text import count


def start_pilot(store: Store, size: int) -> None:
    """Draw rows evenly from the models, under one rubric, and issue them to every reader."""
    study = store.study
    with store.writing():
        if pilot := open_pilot(store):
            fix = "`blindmark status` shows how it stands, and `blindmark pilot --end` ends it."
            raise BadInput(f"pilot round {pilot.number} is still open", fix=fix)
        if main_round_began(store) or is_unblinded(store):
            raise BadInput(
                "a pilot comes before the main round, which has begun",
                fix="Its rows would leave the results. To try new guidance, use a new study.",
            )
        readers = [each.reader for each in progress(store) if not each.imported]
        if len(readers) < 2:
            fix = "Those whose marks were imported take no part. Add a reader to study.toml."
            raise BadInput("a pilot needs two readers", fix=fix)
        make_pairs(store)
        number = len(pilot_rounds(store)) + 1
        groups = in_turn(groups_by_model(Stock(store), f"\npilot {number}"))
        # One for each condition first: a pilot should meet many questions, and break few pairs.
        firsts = [row for group in groups for row in {r.condition: r for r in group}.values()]
        rows = list(dict.fromkeys([*firsts, *(row for group in groups for row in group)]))
        parts = {study.part_of(row.condition) for row in rows}
        part = study.main_part if study.main_part in parts else min(parts, default="")
        rows = [row for row in rows if study.part_of(row.condition) == part]
        if not 0 < size < len(rows):
            raise BadInput(
                f"a pilot of {count(size, 'row')} cannot be drawn from {len(rows):,} to mark",
                where="--rows",
                fix="Its rows are left out of the results, so some must remain for those.",
            )
        log(
            store,
            Kind.PILOT,
            rows=[row_name(row.attempt, row.key) for row in rows[:size]],
            batches={r: len(history(store, Kind.BATCH, reader=r)) + 1 for r in readers},
            rubrics=as_recorded({part: study.rubric_of(part)}),
        )
        for reader in readers:
            issue_batch(store, reader)


def set_aside(store: Store, size: str) -> None:
    """Draw whole questions by the seed, so that a judge is not tuned on those of its test."""
    study, share = store.study, share_in(size)
    if share is None or share == 1:
        fix = "Give a share such as 0.2, or a percentage such as 20%."
        raise BadInput(f'"{size}" is not a part of the questions', where="--set-aside", fix=fix)
    with store.writing():
        if pilot := open_pilot(store):
            fix = "End it first: blindmark pilot --end"
            raise BadInput(f"pilot round {pilot.number} is still open", fix=fix)
        if is_unblinded(store):
            fix = "Rows could be chosen by what was seen. Import the files into a new study."
            raise BadInput("the marks have been looked at, so none can be set aside", fix=fix)
        due = rows_due(store)
        rows = [
            row
            for row in markable_rows(store)
            if (row.attempt, row.key) in due and study.part_of(row.condition) == study.main_part
        ]
        items = sorted({row.item for row in rows}, key=lambda id: digest(f"{study.seed} {id}"))
        drawn = set(items[: min(len(items) - 1, math.ceil(round(share * len(items), 6)))])
        names = [row_name(row.attempt, row.key) for row in rows if row.item in drawn]
        marking = {reader for _, reader in marks_by_hand(store, names, store.length("marks"))}
        if not (readers := [reader for reader in study.readers if reader in marking]):
            raise BadInput(
                f"no person has marked the {count(len(drawn), 'question')} that would be set aside",
                fix="Import their marks first, or have readers mark a pilot: pilot --rows 30",
            )
        rubrics = as_recorded({study.main_part: study.main_rubric})
        log(store, Kind.PILOT, rows=names, batches={}, rubrics=rubrics, readers=readers)
        log(store, Kind.PILOT_END, round=len(pilot_rounds(store)), marks=store.length("marks"))


def end_pilot(store: Store, *, early: bool = False) -> None:
    with store.writing():
        pilot = open_pilot(store)
        if pilot is None:
            raise BadInput("no pilot round is open", fix="Start one: blindmark pilot --rows 30")
        done, taking_part = pilot_hand_ins(store, pilot), pilot.start.data["batches"]
        waiting = [r for r in store.study.readers if r in taking_part and r not in done]
        if waiting and not early:
            raise HeldBack(
                f"The pilot round has not been handed in by {', '.join(waiting)}.",
                fix="Collect their sheets, or end it with the marks so far: pilot --end --early",
            )
        log(store, Kind.PILOT_END, round=pilot.number, marks=store.length("marks"))
