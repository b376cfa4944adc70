"""Starting and ending a pilot round, in which everyone marks the same rows."""

from blindmark.db.blindfold import is_unblinded, progress
from blindmark.db.changes import as_recorded
from blindmark.db.events import Kind, history, log
from blindmark.db.pairs import make_pairs
from blindmark.db.store import Store
from blindmark.db.teams import main_round_began, open_pilot, pilot_hand_ins, pilot_rounds
from blindmark.errors import BadInput, HeldBack
from blindmark.readers.batches import issue_batch
from blindmark.readers.deals import groups_by_model, in_turn
from blindmark.sheets.codec import row_name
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
        groups = in_turn(groups_by_model(store, f"\npilot {number}"))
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
